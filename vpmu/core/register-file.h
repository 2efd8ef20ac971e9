/* SPDX-License-Identifier: MIT */
/* The threads that use one set of registers: its lock, and what concerns more than one. */
#ifndef VPMU_CORE_REGISTER_FILE_H
#define VPMU_CORE_REGISTER_FILE_H

#include "core/pmu.h"

/* Returns NULL when out of memory. */
struct register_file *register_file_new(void);
/* Fails if it has such a thread already. */
bool register_file_join(struct vpmu *pmu, struct register_file *file);
/* The last to leave frees it. */
void register_file_leave(struct register_file *file, unsigned int thread);

/* These bracket every entry point. Leaving raises the interrupts that are owed. */
void pmu_enter(const struct vpmu *pmu);
void pmu_enter_stopped(const struct vpmu *pmu); /* no sibling runs */
void pmu_leave(const struct vpmu *pmu);

/* Whether they count for, or interrupt, a thread that is out of reach. */
bool counters_concern_sibling(const struct vpmu *pmu, uint32_t counters);
/* @written is NULL for a read. */
bool access_concerns_sibling(struct vpmu *pmu, struct reg_ref reg, const uint64_t *written);

#endif
