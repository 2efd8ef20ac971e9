/* SPDX-License-Identifier: MIT */
/* libpfm4, which knows the vendors' names. It serves one PMU for the life of the process. */
#ifndef CLI_EVENT_LIBRARY_H
#define CLI_EVENT_LIBRARY_H

#include <stdint.h>
#include "util.h"

void library_init(const char *pmu);

/* Gives the event select's value and, if wanted, the full name. Returns NULL or why not. */
const char *library_encode(const char *name, uint32_t privilege, uint64_t *select,
			   char **qualified);

/* What the event wants in a second register, such as an off-core response mask, or 0. */
uint64_t library_second_code(const char *name);

/* Every event, with each of its unit masks. */
void library_add_names(GPtrArray *names);

/* Appends rows of tab-separated cells: what the event is an alias of, its second code and
 * attributes. */
void library_describe(const char *name, GPtrArray *rows);

#endif
