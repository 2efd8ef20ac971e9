// SPDX-License-Identifier: MIT
#include "cli/print.h"
#include "cli/stat-topdown.h"

#define FIRST_SLOTS VPMU_EVENT_LIGHT_SLOTS
#define LAST_SLOTS VPMU_EVENT_CORE_BOUND_SLOTS

/* Each adds up a range of those events. */
static const struct category {
	const char *name;
	unsigned int depth;
	enum vpmu_event first, last;
} categories[] = {
	{ "retiring", 0, VPMU_EVENT_LIGHT_SLOTS, VPMU_EVENT_HEAVY_SLOTS },
	{ "bad-speculation", 0, VPMU_EVENT_WRONG_PATH_SLOTS, VPMU_EVENT_RECOVERY_SLOTS },
	{ "frontend-bound", 0, VPMU_EVENT_FETCH_LATENCY_SLOTS, VPMU_EVENT_FETCH_BANDWIDTH_SLOTS },
	{ "fetch-latency", 1, VPMU_EVENT_FETCH_LATENCY_SLOTS, VPMU_EVENT_FETCH_LATENCY_SLOTS },
	{ "fetch-bandwidth", 1, VPMU_EVENT_FETCH_BANDWIDTH_SLOTS,
	  VPMU_EVENT_FETCH_BANDWIDTH_SLOTS },
	{ "backend-bound", 0, VPMU_EVENT_MEMORY_BOUND_SLOTS, VPMU_EVENT_CORE_BOUND_SLOTS },
	{ "memory-bound", 1, VPMU_EVENT_MEMORY_BOUND_SLOTS, VPMU_EVENT_MEMORY_BOUND_SLOTS },
	{ "core-bound", 1, VPMU_EVENT_CORE_BOUND_SLOTS, VPMU_EVENT_CORE_BOUND_SLOTS },
};

void topdown_prepare(struct target *target)
{
	GError *error = NULL;

	if (!target_has_core(target))
		die("--topdown needs the model of a core: an emulated x86 guest, %s",
		    target->socket ? "whose CPU has vpmu-core=NAME" :
				     "and a --core that is not flat");
	for (enum vpmu_event event = FIRST_SLOTS; event <= LAST_SLOTS; event++) {
		if (!target_add_unasked_event(target, vpmu_event_name(event), &error))
			die_of(error);
	}
}

static struct control_count sum_of(const struct counting *counting, int32_t cpu,
				   enum vpmu_event first, enum vpmu_event last)
{
	guint index = counting->target.asked_events + first - FIRST_SLOTS;
	struct control_count sum = counting_row(counting, index, cpu);

	while (first++ < last) {
		struct control_count row = counting_row(counting, ++index, cpu);

		sum.count += row.count;
		sum.user += row.user;
		sum.kernel += row.kernel;
		sum.interrupt += row.interrupt;
	}
	return sum;
}

void topdown_print(const struct stat_format *format, const struct counting *counting, int32_t cpu,
		   struct stat_line line)
{
	struct control_count all = sum_of(counting, cpu, FIRST_SLOTS, LAST_SLOTS);

	line.fidelity = VPMU_FIDELITY_MODELLED;
	line.whole = &all;
	for (size_t i = 0; i < G_N_ELEMENTS(categories); i++) {
		line.event = categories[i].name;
		line.depth = categories[i].depth;
		line.row = sum_of(counting, cpu, categories[i].first, categories[i].last);
		stat_print(format, &line);
	}
}
