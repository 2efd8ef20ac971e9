/* SPDX-License-Identifier: MIT */
#ifndef VPMU_CORE_SUM_H
#define VPMU_CORE_SUM_H

#include <vpmu/source.h>

#include "core/util.h"

#define SUM_OF_SET(events) ((struct vpmu_sum){ .set = (events) })

/* The bits of a set that stand for no event. */
#define NOT_EVENTS (VPMU_MARKS | VPMU_NEVER_EMULATED)

/* 0 for an event that no set can have. */
static inline uint64_t bit_in_set(enum vpmu_event event)
{
	return (unsigned int)event < VPMU_MAX_EVENTS ? BIT(event) : 0;
}

/* Gives each event the greater of its two weights. Returns false if there is no room. */
bool sum_merge(struct vpmu_sum *sum, const struct vpmu_sum *other);

/* Whether an event of the sum passes the test. One that has no row is left out. */
bool sum_has_event(const struct vpmu_sum *sum,
		   bool (*test)(const struct vpmu_base_event_info *row));

/* Whether no cycle can add more than 1 to it. False for a sum that is empty or marked. */
bool sum_is_one_a_cycle(const struct vpmu_sum *sum);

#endif
