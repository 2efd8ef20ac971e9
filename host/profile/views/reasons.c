// SPDX-License-Identifier: MIT
#include <glib.h>
#include "profile/views/reasons.h"

/* A second reason is named from this percentage on. */
#define LEAST_MENTIONED 20

const struct top_down_names top_down_names[TOP_DOWNS] = {
	{ "retiring", "Ret" },	   { "bad-speculation", "Bad" }, { "frontend-bound", "Front" },
	{ "memory-bound", "Mem" }, { "core-bound", "Core" },
};

static const struct {
	const char *name, *words;
	enum top_down category;
} reason_table[VPMU_REASONS] = {
	[VPMU_REASON_RETIRING] = { "retiring", "retiring", TOP_DOWN_RETIRING },
	[VPMU_REASON_MISPREDICTION] = { "misprediction", "mispredicted", TOP_DOWN_BAD_SPECULATION },
	[VPMU_REASON_FRONT_END] = { "front-end", "front end", TOP_DOWN_FRONTEND },
	[VPMU_REASON_L1] = { "l1", "L1", TOP_DOWN_MEMORY },
	[VPMU_REASON_L2] = { "l2", "L2", TOP_DOWN_MEMORY },
	[VPMU_REASON_L3] = { "l3", "L3", TOP_DOWN_MEMORY },
	[VPMU_REASON_MEMORY] = { "memory", "memory", TOP_DOWN_MEMORY },
	[VPMU_REASON_TLB] = { "tlb", "TLB", TOP_DOWN_MEMORY },
	[VPMU_REASON_STORES] = { "store-buffer", "store buffer", TOP_DOWN_MEMORY },
	[VPMU_REASON_DEPENDENCY] = { "dependency", "dependency", TOP_DOWN_CORE },
	[VPMU_REASON_DIVIDER] = { "divider", "divider", TOP_DOWN_CORE },
	[VPMU_REASON_UNITS] = { "busy-units", "busy units", TOP_DOWN_CORE },
	[VPMU_REASON_MICROCODE] = { "microcode", "microcode", TOP_DOWN_CORE },
};

const char *reason_name(enum vpmu_reason reason)
{
	return reason_table[reason].name;
}

uint64_t top_down_of(const uint64_t reasons[VPMU_REASONS], uint64_t split[TOP_DOWNS])
{
	uint64_t sum = 0;

	memset(split, 0, TOP_DOWNS * sizeof(*split));
	for (int reason = 0; reason < VPMU_REASONS; reason++) {
		split[reason_table[reason].category] += reasons[reason];
		sum += reasons[reason];
	}
	return sum;
}

static int largest_but(const uint64_t *reasons, int excluded)
{
	int largest = !excluded;

	for (int reason = 0; reason < VPMU_REASONS; reason++)
		if (reason != excluded && reasons[reason] > reasons[largest])
			largest = reason;
	return largest;
}

char *explain(const uint64_t reasons[VPMU_REASONS])
{
	uint64_t split[TOP_DOWNS], sum = top_down_of(reasons, split);
	GString *text = g_string_new(NULL);

	for (int nth = 0, reason = -1; sum && nth < 2; nth++) {
		double share;

		reason = largest_but(reasons, reason);
		share = 100 * (double)reasons[reason] / (double)sum;
		if (!nth || share >= LEAST_MENTIONED)
			g_string_append_printf(text, "%s%s %.0f%%", nth ? ", " : "",
					       reason_table[reason].words, share);
	}
	return g_string_free(text, FALSE);
}
