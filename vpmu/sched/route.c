// SPDX-License-Identifier: MIT
/*
 * Chooses a route for each demand. A route may take several resources, which no matching can
 * express, so this searches depth first. A matching that gives the undecided demands the benefit
 * of the doubt cuts most branches short.
 */
#include "core/util.h"
#include "sched/route.h"

/* The counters that a demand could reach by any of these routes, beside what is @taken. */
static uint64_t reach(const struct layout *layout, uint64_t routes, uint64_t taken)
{
	uint64_t counters = 0;

	for_each_bit(i, routes) {
		if (!(layout->routes[i].resources & taken))
			counters |= layout->routes[i].counters;
	}
	return counters;
}

/* Whether all may yet fit, when the first @decided keep their routes. Leaves it in @trial. */
static bool may_fit(const struct layout *layout, const struct demands *demands, size_t decided,
		    uint64_t shared_counters, struct demands *trial)
{
	uint64_t taken = 0;

	trial->count = demands->count;
	for (size_t i = 0; i < demands->count; i++) {
		struct demand demand = demands->at[i];

		if (demand.routes)
			demand.allowed &= reach(
				layout, i < decided ? BIT(demand.route) : demand.routes, taken);
		if (demand.routes && i < decided)
			taken |= layout->routes[demand.route].resources;
		trial->at[i] = demand;
	}
	return match(trial, shared_counters);
}

/* Moves on to the demand's lowest route from number @least up, if it has one. */
static bool choose_from(struct demand *demand, unsigned int least)
{
	uint64_t left = least < VPMU_SCHED_MAX_ROUTES ? demand->routes >> least << least : 0;

	if (left)
		demand->route = (uint8_t)__builtin_ctzll(left);
	return left;
}

bool route_and_match(const struct layout *layout, struct demands *demands, uint64_t shared_counters)
{
	size_t decided = 0;
	struct demands trial;

	if (!layout->route_count)
		return match(demands, shared_counters);
	for (;;) {
		if (!may_fit(layout, demands, decided, shared_counters, &trial)) {
			while (decided && !choose_from(&demands->at[decided - 1],
						       demands->at[decided - 1].route + 1u))
				decided--;
			if (!decided)
				return false;
		} else if (decided < demands->count) {
			choose_from(&demands->at[decided++], 0);
		} else {
			*demands = trial;
			return true;
		}
	}
}
