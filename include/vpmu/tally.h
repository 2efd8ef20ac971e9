/* SPDX-License-Identifier: MIT */
/*
 * The emulator source: it counts what an emulator tells it has happened.
 *
 * The emulator repeats three steps: ask for budgets, run until one is exceeded, then add what
 * ran and expire. If it stops at the very instruction that exceeds a budget, no deadline has
 * any skid.
 */
#ifndef VPMU_TALLY_H
#define VPMU_TALLY_H

#include <stdbool.h>
#include <stddef.h>
#include <vpmu/source.h>

struct vpmu_tally;

/* Returns NULL when out of memory. */
struct vpmu_tally *vpmu_tally_new(void);
void vpmu_tally_free(struct vpmu_tally *tally);

/* The operations whose first argument is a tally. Their fidelity() also accepts NULL. */
const struct vpmu_source_ops *vpmu_tally_ops(void);

/*
 * Promises that the emulator will also report the events of the core's other threads, at places
 * with VPMU_WITH_SIBLINGS. Until then a channel that asks for them is refused, and one for their
 * reference cycles, cache misses, mispredictions or VPMU_MARKS always is.
 */
void vpmu_tally_hear_siblings(struct vpmu_tally *tally);

/* Records @count events (less than 2^63) at a place. Calls nobody back. */
void vpmu_tally_add(struct vpmu_tally *tally, uint32_t place, enum vpmu_event event,
		    uint64_t count);

/* Calls back the channels whose deadlines were reached. Returns whether there were any. */
bool vpmu_tally_expire(struct vpmu_tally *tally);

/* Whether anybody tells VPMU_IN_INTERRUPT from VPMU_IN_TASK. If not, either will do for both. */
bool vpmu_tally_splits_activity(const struct vpmu_tally *tally);

#define VPMU_UNLIMITED UINT64_MAX

struct vpmu_budget {
	uint32_t place; /* in */
	uint64_t wanted; /* out: the events that somebody counts at this place */
	uint64_t allowed[VPMU_MAX_EVENTS]; /* out, for wanted events only */
};

/*
 * Shares out the distance to each deadline among @count places. No deadline is reached as long
 * as every event stays within what is allowed, and none happens at a place not listed.
 */
void vpmu_tally_budget(const struct vpmu_tally *tally, struct vpmu_budget *budgets, size_t count);

#endif
