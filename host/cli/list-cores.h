/* SPDX-License-Identifier: MIT */
/* `vpmu list cores`, `core` and `geometry`. */
#ifndef CLI_LIST_CORES_H
#define CLI_LIST_CORES_H

#include "vm/core.h"

void list_cores(void);

/* These take a choice that is settled. The first prints a file that --core takes. */
void print_core(const struct core_choice *choice);
void list_geometry(const struct core_choice *choice);

#endif
