/* SPDX-License-Identifier: MIT */
/* The description of an out-of-order core. Documentation/users/cores.md has the format. */
#ifndef VPMU_CORE_H
#define VPMU_CORE_H

#include <vpmu/uarch.h>

/* The name that chooses cost model 1 and the plain models of <vpmu/uarch.h>, and so no core. */
#define VPMU_FLAT_CORE "flat"

/* Changes whenever a core would time some code otherwise. Counts of two versions do not compare. */
unsigned int vpmu_core_model_version(void);

#define VPMU_MAX_CORE_FILE_SIZE 65536

struct vpmu_core;

/* The cores that are built in. NULL past the last. */
const char *vpmu_core_name_at(size_t index);
/* The file of one of those, whatever the case of its name; or NULL. */
const char *vpmu_core_file(const char *name);

/* Reads a file's text, which need not be trusted. Returns NULL if it is bad, or out of memory. */
struct vpmu_core *vpmu_core_new(const char *text, size_t size, struct vpmu_error *error);
void vpmu_core_free(struct vpmu_core *core);

/*
 * Applies changes such as "l1d=64K/4+width=6", with plus signs or commas between them. Leaves
 * @core alone if they make no sense.
 */
bool vpmu_core_change(struct vpmu_core *core, const char *changes, struct vpmu_error *error);

/* These two are plain text. The second says how it was checked against silicon, or is "no". */
const char *vpmu_core_description(const struct vpmu_core *core);
const char *vpmu_core_checked(const struct vpmu_core *core);

uint32_t vpmu_core_megahertz(const struct vpmu_core *core);
struct vpmu_geometry vpmu_core_geometry(const struct vpmu_core *core);

/* A core is made of settings. These give a setting's key and meaning, or NULL past the last. */
const char *vpmu_core_key(size_t index);
const char *vpmu_core_meaning(size_t index);

/* Writes a setting's value as a file or a change would give it, such as "32K/8" or "3/1". */
#define VPMU_CORE_VALUE_SIZE 40
void vpmu_core_value(const struct vpmu_core *core, size_t index, char text[VPMU_CORE_VALUE_SIZE]);

/* Whether the two would time any code alike. */
bool vpmu_core_equals(const struct vpmu_core *a, const struct vpmu_core *b);

#endif
