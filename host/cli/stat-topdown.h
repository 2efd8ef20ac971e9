/* SPDX-License-Identifier: MIT */
/* `vpmu stat --topdown`: where the core's slots went. */
#ifndef CLI_STAT_TOPDOWN_H
#define CLI_STAT_TOPDOWN_H

#include "cli/stat-print.h"
#include "measure/counting.h"

/* Adds the events of slots to a target that is open, or exits if it has none. */
void topdown_prepare(struct target *target);

/* For one vCPU or VPMU_ALL_CPUS. @line gives the interval. */
void topdown_print(const struct stat_format *format, const struct counting *counting, int32_t cpu,
		   struct stat_line line);

#endif
