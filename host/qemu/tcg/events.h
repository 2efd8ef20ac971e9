/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How each of the engine's events is counted under TCG. An event is of one of three kinds:
 *
 *  - packed: it has a field in a packed word, to which a block adds at its head;
 *  - modelled: the models find it in the logs, as they do the cycles where there is a core;
 *  - unpacked: it has a counter of its own, and its instruction ends the block.
 */
#ifndef VPMU_QEMU_TCG_EVENTS_H
#define VPMU_QEMU_TCG_EVENTS_H

#include "qemu/tcg/instrumentation.h"
#include "qemu/tcg/packed.h"

#include <vpmu/tally.h>

/* A union is as large as its largest member, so this is the highest event's number plus 1. */
union VPMUEventNumbers {
#define VPMU_EVENT_ROW(number, id, ...) char up_to_##id[(number) + 1];
#include <vpmu/event-list.h>
#undef VPMU_EVENT_ROW
};
#define EVENTS ((int)sizeof(union VPMUEventNumbers))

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

typedef struct VPMUEventList {
	int count;
	uint16_t events[EVENTS];
} VPMUEventList;

#define for_each_event(event, list)                                                              \
	for (int nth = 0, (event); nth < (list)->count && ((event) = (list)->events[nth], true); \
	     nth++)

/* These follow from the engine's rows, and from the core. They are constant once vCPUs run. */
extern VPMUEventList unpacked_events;
extern uint32_t event_instrumentation[EVENTS];

/* Tells a new tally which events it will get. Any other stays absent, and never counts 0. */
void events_promise(struct vpmu_tally *tally);

/*
 * The machine has a core. Its one model gives the cycles, and the events of both plain models.
 * @with_clock, it also gives the reference cycles.
 */
void events_come_from_core(struct vpmu_tally *tally, bool with_clock);

static inline bool is_modelled(enum vpmu_event event)
{
	return event_instrumentation[event] & INSTRUMENT_MODELS;
}

static inline bool budget_wants(const struct vpmu_wide_budget *budget, enum vpmu_event event)
{
	return budget->wanted[event / 64] & BIT_ULL(event % 64);
}

/* The first event from @event on that the budget wants, or EVENTS. */
static inline int budget_next_wanted(const struct vpmu_wide_budget *budget, int event)
{
	for (; event < EVENTS; event = QEMU_ALIGN_DOWN(event, 64) + 64) {
		uint64_t rest = budget->wanted[event / 64] >> event % 64;

		if (rest)
			return event + ctz64(rest);
	}
	return EVENTS;
}

#define for_each_wanted_event(event, budget)                               \
	for (int(event) = budget_next_wanted(budget, 0); (event) < EVENTS; \
	     (event) = budget_next_wanted(budget, (event) + 1))

static inline uint64_t budget_allows(const struct vpmu_wide_budget *budget, enum vpmu_event event,
				     uint64_t most)
{
	return budget_wants(budget, event) ? MIN(budget->allowed[event], most) : most;
}

static inline void budget_restrict(struct vpmu_wide_budget *budget, enum vpmu_event event,
				   uint64_t most)
{
	budget->allowed[event] = budget_allows(budget, event, most);
	budget->wanted[event / 64] |= BIT_ULL(event % 64);
}

/* The instrumentation that counts what the budget of this mode wants. */
static inline uint32_t instrumentation_for(unsigned int mode, const struct vpmu_wide_budget *budget)
{
	uint32_t needed = 0;

	for_each_wanted_event(event, budget)
		needed |= instrumentation_for_mode(mode) | event_instrumentation[event];
	return needed;
}

#endif
