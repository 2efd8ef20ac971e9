// SPDX-License-Identifier: MIT
#include "bench/comparison.h"
#include "bench/setup.h"

const char *obstacle_to(const struct baseline *baseline, const json_object *stored,
			const json_object *setup, const struct event *event)
{
	bool has_cycles = vpmu_sum_weight(&event->sum, VPMU_EVENT_CYCLES) ||
			  (event->sum.set & VPMU_CYCLES_WITHOUT);

	if (baseline->had_penalties && has_cycles)
		return "its cycles include miss penalties, which this vpmu lacks";
	if ((event->filter & VPMU_IN_KERNEL) &&
	    !setup_has_same_kernel(json_member(stored, "setup"), setup))
		return "its kernel is another build, so only counts of user mode compare";
	return NULL;
}

static bool counts_key(const struct target *target, const char *key)
{
	for (guint i = 0; i < target->asked_events; i++)
		if (g_str_equal(key, event_key(&g_array_index(target->events, struct event, i))))
			return true;
	return false;
}

bool check_comparable(const struct baseline *baseline, const json_object *stored,
		      const json_object *setup, const struct target *target, GError **error)
{
	const char *redefined = setup_redefined_event(json_member(stored, "setup"), target),
		   *obstacle = NULL;
	const json_object *counts = json_member(stored, "counts");
	bool any_compares = false;

	if (redefined)
		return fail_with(error, "it has no count of %s as this vpmu defines that event",
				 redefined);
	if (!setup_fits(json_member(stored, "setup"), setup, error))
		return false;
	for (guint i = 0; i < target->asked_events; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);

		if (!json_member(counts, event_key(event)))
			return fail_with(error, "it has no count of %s", event_key(event));
		obstacle = obstacle_to(baseline, stored, setup, event);
		any_compares |= !obstacle;
	}
	for_each_member_of(count, counts)
		if (!counts_key(target, count.key))
			return fail_with(error, "it counts %.256s, and this run does not",
					 count.key);
	return any_compares || fail_with(error, "%s", obstacle);
}

struct comparison compare_count(const json_object *stored, const json_object *run, const char *key,
				uint64_t allowed_ppm)
{
	struct comparison comparison = { key, figure_in(stored, key), .now = figure_in(run, key) };
	struct figure mirrored = comparison.before;

	if (!json_member(json_member(stored, "counts"), key))
		return comparison;
	/* So that a fall within the old spread is no gain. */
	mirrored.value -= MIN(mirrored.value, mirrored.most - mirrored.least);
	if (has_regressed(comparison.before, comparison.now, allowed_ppm))
		comparison.verdict = VERDICT_REGRESSED;
	else if (has_regressed(comparison.now, mirrored, allowed_ppm))
		comparison.verdict = VERDICT_IMPROVED;
	else
		comparison.verdict = VERDICT_OK;
	return comparison;
}
