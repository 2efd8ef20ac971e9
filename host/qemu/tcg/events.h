/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How each of the engine's events is counted under TCG. An event is of one of three kinds:
 *
 *  - packed: it has a field in a packed word, to which a block adds at its head;
 *  - modelled: the cache or branch models find it in the logs;
 *  - unpacked: it has a counter of its own, and its instruction ends the block.
 */
#ifndef VPMU_QEMU_TCG_EVENTS_H
#define VPMU_QEMU_TCG_EVENTS_H

#include "qemu/tcg/instrumentation.h"
#include "qemu/tcg/packed.h"

#include <vpmu/tally.h>

#define EVENTS (VPMU_EVENT_EXTRA_STORES + 1)

static const struct {
	enum vpmu_event event;
	unsigned int word, shift;
} packed_events[] = {
	{ VPMU_EVENT_CYCLES, WORD_MAIN, FIELD_CYCLES },
	{ VPMU_EVENT_INSTRUCTIONS, WORD_MAIN, FIELD_INSTRUCTIONS },
	{ VPMU_EVENT_BRANCHES, WORD_MAIN, FIELD_BRANCHES },
	{ VPMU_EVENT_LOADS, WORD_MEMORY, FIELD_LOADS },
	{ VPMU_EVENT_STORES, WORD_MEMORY, FIELD_STORES },
};

#define MODELLED_EVENTS (VPMU_CACHE_EVENTS | VPMU_PREDICTOR_EVENTS)
#define FIRST_MODELLED_EVENT VPMU_EVENT_COND_TAKEN_MISSES
#define MODELLED_COUNT (VPMU_EVENT_STORE_TLB_WALKS + 1 - FIRST_MODELLED_EVENT)

/* The unpacked events' indices skip the modelled events. */
#define FIRST_UNPACKED_EVENT VPMU_EVENT_COND_TAKEN
#define UNPACKED_EVENTS (EVENTS - MODELLED_COUNT - FIRST_UNPACKED_EVENT)

static inline int unpacked_index(int event)
{
	return event - FIRST_UNPACKED_EVENT - (event < FIRST_MODELLED_EVENT ? 0 : MODELLED_COUNT);
}

static inline enum vpmu_event unpacked_event(int index)
{
	int event = FIRST_UNPACKED_EVENT + index;

	return event + (event < FIRST_MODELLED_EVENT ? 0 : MODELLED_COUNT);
}

#define for_each_event(event, events)                                                  \
	for (uint64_t left = (events), (event); left && ((event) = ctz64(left), true); \
	     left &= left - 1)

/* The instrumentation that counts these events in this mode. */
static inline uint32_t instrumentation_for(unsigned int mode, uint64_t events)
{
	uint64_t kinds = VPMU_EVENT_RANGE(VPMU_EVENT_COND_TAKEN, VPMU_EVENT_FAR_BRANCHES);
	uint64_t memory = VPMU_EVENT_RANGE(VPMU_EVENT_LOADS, VPMU_EVENT_STORES) | VPMU_EXTRA_EVENTS;
	uint64_t floating = VPMU_EVENT_RANGE(VPMU_EVENT_FP_SCALAR_DOUBLE, VPMU_EVENT_FLOPS);

	return (events ? instrumentation_for_mode(mode) : 0) |
	       (events & kinds ? INSTRUMENT_BRANCH_KINDS : 0) |
	       (events & memory ? INSTRUMENT_MEMORY : 0) |
	       (events & floating ? INSTRUMENT_FLOAT : 0) |
	       (events & VPMU_CACHE_EVENTS ? INSTRUMENT_CACHES : 0) |
	       (events & VPMU_PREDICTOR_EVENTS ? INSTRUMENT_PREDICTOR : 0);
}

static inline uint64_t budget_allows(const struct vpmu_budget *budget, enum vpmu_event event,
				     uint64_t most)
{
	return budget->wanted & VPMU_EVENT_BIT(event) ? MIN(budget->allowed[event], most) : most;
}

static inline void budget_restrict(struct vpmu_budget *budget, enum vpmu_event event, uint64_t most)
{
	budget->allowed[event] = budget_allows(budget, event, most);
	budget->wanted |= VPMU_EVENT_BIT(event);
}

#endif
