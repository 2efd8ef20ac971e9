/* SPDX-License-Identifier: MIT */
/* The caches, or the TLBs: a first level each for instructions and data, then shared ones. */
#ifndef VPMU_UARCH_HIERARCHY_H
#define VPMU_UARCH_HIERARCHY_H

#include "uarch/geometry.h"

#define OUTER_LEVELS 2

struct hierarchy_plan {
	enum vpmu_part first[2], outer[OUTER_LEVELS];
	unsigned int outer_count;
	enum vpmu_part unit;
	/* For a miss in the first level: the event of a hit in the next. The others follow it. */
	enum vpmu_event first_miss[VPMU_USES];
};

struct hierarchy;

/* Returns NULL when out of memory. */
struct hierarchy *hierarchy_new(const struct hierarchy_plan *plan,
				const struct vpmu_geometry *geometry);
void hierarchy_free(struct hierarchy *h);
void hierarchy_flush(struct hierarchy *h);
void hierarchy_set_space(struct hierarchy *h, uint64_t space);

/* Counts the misses, and marks each reference with the number of levels that it missed. */
void hierarchy_refer(struct hierarchy *h, struct vpmu_reference *references, size_t count,
		     uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS]);

#endif
