// SPDX-License-Identifier: MIT
/* Turns each policy's rules into matchings. */
#include "core/util.h"
#include "sched/assign.h"
#include "sched/route.h"

static bool on_one_thread(const struct demands *demands)
{
	for (size_t i = 1; i < demands->count; i++) {
		if (demands->at[i].thread != demands->at[0].thread)
			return false;
	}
	return true;
}

/* Holds a thread to its share of the leaky counters, by filling the rest with placeholders. */
static bool fill_beyond_share(const struct layout *layout, struct demands *trial,
			      unsigned int thread, uint64_t reserved)
{
	struct demand placeholder = { .allowed = layout->leaky_counters & ~reserved,
				      .thread = thread };
	int left = (int)vpmu_smt_split_share(__builtin_popcountll(layout->leaky_counters),
					     layout->threads);

	for (size_t i = 0; i < trial->count; i++)
		left -= trial->at[i].thread == thread && trial->at[i].corrupting;
	if (left < 0)
		return false;
	for (int open = __builtin_popcountll(placeholder.allowed); open > left; open--) {
		if (!demands_add(trial, placeholder))
			return false;
	}
	return true;
}

/*
 * Tries with the @reserved counters kept for the corrupting demands. Treating them as shared
 * is what keeps the siblings' slots empty.
 */
static bool assign_with(const struct layout *layout, struct demands *demands, uint64_t reserved)
{
	struct demands trial = *demands;

	for (size_t i = 0; i < trial.count; i++)
		trial.at[i].allowed &= trial.at[i].corrupting ? reserved : ~reserved;
	for (unsigned int thread = 0; reserved && thread < layout->threads; thread++) {
		if (!fill_beyond_share(layout, &trial, thread, reserved))
			return false;
	}
	if (!route_and_match(layout, &trial, layout->shared_counters | reserved))
		return false;
	for (size_t i = 0; i < demands->count; i++) {
		demands->at[i].counter = trial.at[i].counter;
		demands->at[i].route = trial.at[i].route;
	}
	return true;
}

bool layout_assign(const struct layout *layout, struct demands *demands)
{
	int corrupting = 0;

	if (layout->policy == VPMU_SMT_EXCLUSIVE && !on_one_thread(demands))
		return false;
	for (size_t i = 0; i < demands->count; i++)
		corrupting += demands->at[i].corrupting;
	if (!corrupting)
		return assign_with(layout, demands, 0);

	/*
	 * Harmless demands of two threads may have the same index, and corrupting ones may not,
	 * which no single matching can express. So try each choice of counters to reserve.
	 */
	for (uint64_t reserved = layout->leaky_counters; reserved;
	     reserved = (reserved - 1) & layout->leaky_counters) {
		if (__builtin_popcountll(reserved) == corrupting &&
		    assign_with(layout, demands, reserved))
			return true;
	}
	return false;
}
