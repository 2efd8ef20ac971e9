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
 * VPMU_MARKS, or for an event that does not add up over siblings, always is.
 */
void vpmu_tally_hear_siblings(struct vpmu_tally *tally);

/*
 * Every emulator reports the events up to VPMU_EVENT_EXTRA_STORES. Any other is absent until the
 * emulator promises it with this call, so a newer library never makes a 0 out of an older
 * emulator's silence. One that promises an event past the 64th needs vpmu_tally_wide_budget().
 */
void vpmu_tally_hear_event(struct vpmu_tally *tally, enum vpmu_event event);

/*
 * Promises the events of an out-of-order core, whose instrumentation is VPMU_INSTRUMENT_CORE. Its
 * instructions share cycles, so a channel that asks which cycles have one is refused from then on.
 * @with_clock says that the reference cycles are modelled too.
 */
void vpmu_tally_hear_core(struct vpmu_tally *tally, bool with_clock);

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

/* The same, with room for every event. What is not wanted is not touched, and so costs nothing. */
struct vpmu_wide_budget {
	uint32_t place;
	uint64_t wanted[VPMU_EVENT_LIMIT / 64]; /* event n is bit n % 64 of word n / 64 */
	uint64_t allowed[VPMU_EVENT_LIMIT];
};

void vpmu_tally_wide_budget(const struct vpmu_tally *tally, struct vpmu_wide_budget *budgets,
			    size_t count);

#endif
