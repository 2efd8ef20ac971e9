// SPDX-License-Identifier: MIT
/* What a counter mask, invert and edge make of an event. Documentation/drivers/models.md has the
 * rules. */
#include "models/x86/threshold.h"

#define BRANCH_KINDS VPMU_EVENT_RANGE(VPMU_EVENT_COND_TAKEN, VPMU_EVENT_FAR_BRANCHES)

static bool at_most_one_a_cycle(uint64_t events)
{
	static const uint64_t exclusive[] = {
		INSTRUCTIONS,	       CYCLES, BRANCHES,   BRANCH_KINDS,
		VPMU_PREDICTOR_EVENTS, LOADS,  STORE_UOPS,
	};

	for (size_t i = 0; i < ARRAY_SIZE(exclusive); i++) {
		if (events && !(events & ~exclusive[i]))
			return true;
	}
	return false;
}

uint64_t x86_apply_threshold(uint64_t events, uint64_t code)
{
	unsigned int mask = (code & EVTSEL_CMASK) >> EVTSEL_CMASK_SHIFT;
	bool edge = code & EVTSEL_EDGE, inverted = mask && (code & EVTSEL_INV);

	/* Every cycle has fewer than any mask. Only a CPU that lacks the feature can say so. */
	if (events == VPMU_NEVER_EMULATED) {
		if (!inverted)
			return events;
		return edge ? ABSENT : events | CYCLES | VPMU_BY_CYCLE;
	}
	if (!mask && !edge)
		return bits_if(events, events | VPMU_BY_CYCLE);
	if (!at_most_one_a_cycle(events))
		return ABSENT;

	/* The condition never changes. If it holds, its edges would be the counter's own starts. */
	if (mask > 1 || events == CYCLES) {
		bool holds = (mask > 1) == inverted;

		return holds && edge ? ABSENT : VPMU_BY_CYCLE | bits_if(holds, CYCLES);
	}
	/* A pulse has as many ends as beginnings. */
	return events | VPMU_BY_CYCLE | bits_if(inverted && !edge, VPMU_CYCLES_WITHOUT);
}

/* All counter masks above 1 are alike, so a pattern for each highest bit covers them. */
static void add_thresholds(const struct pattern_sink *sink, uint64_t code, uint64_t events)
{
	static const uint64_t flags[] = { 0, EVTSEL_EDGE, EVTSEL_INV, EVTSEL_EDGE | EVTSEL_INV };
	uint64_t mask = EVTSEL_CODE |
			bits_if(sink->model->info.vendor == VPMU_VENDOR_AMD, EVTSEL_EVENT_HIGH);

	patterns_add(sink, code, mask, events);
	for (size_t i = 0; i < ARRAY_SIZE(flags) && !(code & EVTSEL_THRESHOLD); i++) {
		if (flags[i])
			patterns_add(sink, code | flags[i], mask,
				     x86_apply_threshold(events, flags[i]));
		for_each_bit(highest, EVTSEL_CMASK) {
			uint64_t threshold = flags[i] | BIT(highest);

			patterns_add(sink, code | threshold,
				     mask & ~(EVTSEL_CMASK & LOW_BITS(highest)),
				     x86_apply_threshold(events, threshold));
		}
	}
}

void x86_list_patterns(const struct pattern_sink *sink)
{
	patterns_of_rows(sink, add_thresholds);
}
