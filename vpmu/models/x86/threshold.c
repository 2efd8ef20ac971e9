// SPDX-License-Identifier: MIT
/* What a counter mask, invert and edge make of an event. Documentation/drivers/models.md has the
 * rules. */
#include "models/x86/threshold.h"

/* Linux asks for precise cycles as those that retire fewer instructions than this. */
#define MORE_THAN_ANY_CORE 16

static struct vpmu_sum marked(const struct vpmu_sum *sum, uint64_t marks)
{
	struct vpmu_sum result = *sum;

	result.set |= marks;
	return result;
}

struct vpmu_sum x86_apply_threshold(const struct vpmu_sum *sum, uint64_t code)
{
	unsigned int mask = (code & EVTSEL_CMASK) >> EVTSEL_CMASK_SHIFT;
	bool edge = code & EVTSEL_EDGE, inverted = mask && (code & EVTSEL_INV);

	/* Every cycle has fewer than any mask. Only a CPU that lacks the feature can say so. */
	if (vpmu_sum_as_set(sum) == VPMU_NEVER_EMULATED) {
		if (!inverted)
			return *sum;
		return edge ? SUM_OF_SET(ABSENT) : marked(sum, CYCLES | VPMU_BY_CYCLE);
	}
	if (!mask && !edge && !vpmu_sum_is_empty(sum))
		return marked(sum, VPMU_BY_CYCLE);
	if (!sum_is_one_a_cycle(sum))
		return SUM_OF_SET(ABSENT);

	/* The condition never changes. If it holds, its edges would be the counter's own starts. */
	if (mask > 1 || vpmu_sum_weight(sum, VPMU_EVENT_CYCLES)) {
		bool holds = (mask > 1) == inverted;

		/* All cycles, but said so that a source whose instructions share cycles refuses. */
		if (holds && !edge && mask < MORE_THAN_ANY_CORE &&
		    !vpmu_sum_weight(sum, VPMU_EVENT_CYCLES))
			return SUM_OF_SET(VPMU_MARKS);
		return SUM_OF_SET(holds && edge ? ABSENT : VPMU_BY_CYCLE | bits_if(holds, CYCLES));
	}
	/* A pulse has as many ends as beginnings. */
	return marked(sum, VPMU_BY_CYCLE | bits_if(inverted && !edge, VPMU_CYCLES_WITHOUT));
}

/* Only its highest bit tells counter masks apart, so a pattern for each covers them. */
static void add_thresholds(const struct pattern_sink *sink, uint64_t code, struct vpmu_sum sum)
{
	static const uint64_t flags[] = { 0, EVTSEL_EDGE, EVTSEL_INV, EVTSEL_EDGE | EVTSEL_INV };
	uint64_t mask = EVTSEL_CODE |
			bits_if(sink->model->info.vendor == VPMU_VENDOR_AMD, EVTSEL_EVENT_HIGH);

	patterns_add(sink, code, mask, sum);
	for (size_t i = 0; i < ARRAY_SIZE(flags) && !(code & EVTSEL_THRESHOLD); i++) {
		if (flags[i])
			patterns_add(sink, code | flags[i], mask,
				     x86_apply_threshold(&sum, flags[i]));
		for_each_bit(highest, EVTSEL_CMASK) {
			uint64_t threshold = flags[i] | BIT(highest);

			patterns_add(sink, code | threshold,
				     mask & ~(EVTSEL_CMASK & LOW_BITS(highest)),
				     x86_apply_threshold(&sum, threshold));
		}
	}
}

void x86_list_patterns(const struct pattern_sink *sink)
{
	patterns_of_rows(sink, add_thresholds);
}
