// SPDX-License-Identifier: MIT
/* Checks the description of a physical PMU, and works out who may use which counter. */
#include "sched/layout.h"
#include "core/sized.h"
#include "core/util.h"

static bool check_shape(const struct vpmu_physical_pmu *pmu, struct vpmu_error *error)
{
	if (!pmu->threads || pmu->threads > VPMU_SCHED_MAX_THREADS)
		return refuse(error, "a core must have 1 to %d threads", VPMU_SCHED_MAX_THREADS);
	if (!pmu->counters || !pmu->counter_count || pmu->counter_count > VPMU_SCHED_MAX_COUNTERS)
		return refuse(error, "a PMU must have 1 to %d counters", VPMU_SCHED_MAX_COUNTERS);
	if (pmu->shared_counters >> (pmu->counter_count - 1) > 1)
		return refuse(error, "a shared counter does not exist");
	if (pmu->route_count > VPMU_SCHED_MAX_ROUTES || (pmu->route_count && !pmu->routes))
		return refuse(error, "a PMU must have 0 to %d routes", VPMU_SCHED_MAX_ROUTES);
	for (unsigned int i = 0; i < pmu->route_count; i++) {
		if (pmu->routes[i].counters >> (pmu->counter_count - 1) > 1)
			return refuse(error, "route %u leads to a counter that does not exist", i);
	}
	return true;
}

static bool check_counter(const struct vpmu_physical_pmu *pmu, unsigned int index,
			  struct vpmu_error *error)
{
	const struct vpmu_physical_counter *counter = &pmu->counters[index];

	if (!counter->width || counter->width > 64)
		return refuse(error, "counter %u must have 1 to 64 bits", index);
	if (counter->split_threads >> pmu->threads)
		return refuse(error, "counter %u is given to a thread that does not exist", index);
	if (!(pmu->shared_counters & BIT(index)))
		return true;
	if (__builtin_popcount(counter->split_threads) > 1)
		return refuse(error,
			      "counter %u is shared, so a split can give it to one thread only",
			      index);
	if (counter->events & pmu->corrupting_events)
		return refuse(error, "counter %u is shared, so it has no sibling to corrupt",
			      index);
	return true;
}

static void split_counters(struct layout *layout)
{
	unsigned int undealt = 0, dealt = 0, share;

	for (unsigned int i = 0; i < layout->counter_count; i++)
		undealt += !layout->counters[i].split_threads;
	share = vpmu_smt_split_share(undealt, layout->threads);

	for (unsigned int i = 0; i < layout->counter_count; i++) {
		uint64_t threads = layout->counters[i].split_threads;

		if (!threads && share && dealt / share < layout->threads)
			threads = BIT(dealt++ / share);
		for_each_bit(thread, threads)
			layout->usable[thread] |= BIT(i);
	}
}

bool layout_init(struct layout *layout, const struct vpmu_physical_pmu *description,
		 enum vpmu_smt_policy policy, struct vpmu_error *error)
{
	struct vpmu_physical_pmu adopted = { 0 };
	const struct vpmu_physical_pmu *pmu = &adopted;

	if (!vpmu_smt_policy_name(policy))
		return refuse(error, "unknown SMT policy %d", policy);
	if (!ADOPT(&adopted, description, corrupting_events, error) || !check_shape(pmu, error))
		return false;
	*layout = (struct layout){
		.policy = policy,
		.threads = pmu->threads,
		.counter_count = pmu->counter_count,
		.shared_counters = pmu->shared_counters,
		.corrupting_events =
			bits_if(policy == VPMU_SMT_PER_COUNTER, pmu->corrupting_events),
		.route_count = pmu->route_count,
	};
	for (unsigned int i = 0; i < pmu->route_count; i++)
		layout->routes[i] = pmu->routes[i];
	for (unsigned int i = 0; i < pmu->counter_count; i++) {
		if (!check_counter(pmu, i, error))
			return false;
		layout->counters[i] = pmu->counters[i];
		if (pmu->counters[i].events & layout->corrupting_events)
			layout->leaky_counters |= BIT(i);
	}
	if (__builtin_popcountll(layout->leaky_counters) > VPMU_SCHED_MAX_LEAKY)
		return refuse(error, "at most %d counters may count corrupting events",
			      VPMU_SCHED_MAX_LEAKY);

	if (policy == VPMU_SMT_SPLIT) {
		split_counters(layout);
	} else {
		for (unsigned int thread = 0; thread < layout->threads; thread++)
			layout->usable[thread] = UINT64_MAX >> (64 - layout->counter_count);
	}
	return true;
}

struct demand layout_demand(const struct layout *layout, unsigned int thread,
			    const struct vpmu_request *request)
{
	struct demand demand = {
		.thread = thread,
		.corrupting = request->events & layout->corrupting_events,
	};

	for_each_bit(i, layout->usable[thread] &
				(request->counters ? request->counters : UINT64_MAX)) {
		const struct vpmu_physical_counter *counter = &layout->counters[i];

		if (!(request->events & ~counter->events) && counter->width >= request->min_width)
			demand.allowed |= BIT(i);
	}
	for (unsigned int i = 0; i < layout->route_count; i++) {
		const struct vpmu_physical_route *route = &layout->routes[i];

		if (!(request->events & ~route->events) && (route->counters & demand.allowed) &&
		    (!route->width || route->width >= request->min_width))
			demand.routes |= BIT(i);
	}
	if (layout->route_count && !demand.routes)
		demand.allowed = 0;
	return demand;
}
