/* SPDX-License-Identifier: MIT */
/* A piece of a guest's code: a program, a library, or the kernel. */
#ifndef PROFILE_OBJECT_H
#define PROFILE_OBJECT_H

#include "profile/names/debug-info.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define VDSO_NAME "[vdso]"
#define JIT_NAME "[JIT]"
/* Not perf's "//anon", for which it would read a host process's /tmp/perf-PID.map. */
#define ANONYMOUS_NAME "[anonymous code]"

/* Code is given by its offset in the file. The kernel's, and a JIT's, go by their addresses. */
struct object {
	char *name; /* plain, and unique in its profile */
	struct build_id id;
	bool is_kernel;
	char *path; /* where the host had its file, or NULL */
	uint32_t function; /* as a symbol's, for its code that has none */

	/* While recording, these belong to whichever thread finds names. */
	struct symbols symbols;
	GHashTable *frames; /* the innermost at each offset, or NULL */
	struct debug_info *info;
	bool symbols_read;

	/* The rest are only for recording. */
	struct elf_file *file; /* or NULL; it is set once, and never freed */
	bool has_hosts_source; /* so that the paths in that file can be followed */
	struct frame_rules *rules;
	GHashTable *used; /* the offsets that the profile has */
};

struct object *object_new(const char *plain_name);
void object_free(struct object *object);

/* The last part of its name. NULL stands for code that is nowhere known. */
const char *object_label(const struct object *object);

/* Reads the symbols and opens the debugging information of its file, once it has one. */
void object_open(struct object *object, struct frames *frames);
const struct frame *object_frame(struct object *object, uint64_t offset);

#endif
