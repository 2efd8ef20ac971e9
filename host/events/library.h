/* SPDX-License-Identifier: MIT */
/* libpfm4, which knows the vendors' names. It serves one PMU for the life of the process. */
#ifndef EVENTS_LIBRARY_H
#define EVENTS_LIBRARY_H

#include <glib.h>
#include <vpmu/model.h>

/* @pmu is the name of a model. */
void library_init(const char *pmu);
const struct vpmu_model *library_model(void);

/* Gives the event select's value and, if wanted, the full name. Returns NULL or why not. */
const char *library_encode(const char *name, uint32_t privilege, uint64_t *select,
			   char **qualified);

/* What the event wants in a second register, such as an off-core response mask, or 0. */
uint64_t library_second_code(const char *name);

/* Every event, with each of its unit masks. */
void library_add_names(GPtrArray *names);

/* Appends rows of tab-separated cells: what it is an alias of, its second code, its attributes. */
void library_describe(const char *name, GPtrArray *rows);

#endif
