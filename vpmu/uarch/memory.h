/* SPDX-License-Identifier: MIT */
/* The caches and TLBs. */
#ifndef VPMU_UARCH_MEMORY_H
#define VPMU_UARCH_MEMORY_H

#include "uarch/geometry.h"

struct memory;

/* Returns NULL when out of memory. */
struct memory *memory_new(const struct vpmu_geometry *geometry);
void memory_free(struct memory *memory);
void memory_chill(struct memory *memory);
void memory_set_space(struct memory *memory, uint64_t space);
void memory_refer(struct memory *memory, const struct vpmu_reference *references, size_t count,
		  uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS]);
struct vpmu_outcome memory_latest(const struct memory *memory, enum vpmu_use use);

#endif
