/* SPDX-License-Identifier: MIT */
/* A described PMU under one policy, and what fits on it. */
#ifndef VPMU_SCHED_LAYOUT_H
#define VPMU_SCHED_LAYOUT_H

#include "sched/match.h"

struct layout {
	enum vpmu_smt_policy policy;
	unsigned int threads;
	unsigned int counter_count;
	struct vpmu_physical_counter counters[VPMU_SCHED_MAX_COUNTERS];
	uint64_t usable[VPMU_SCHED_MAX_THREADS]; /* counters, by thread */
	uint64_t shared_counters;
	uint64_t corrupting_events; /* 0 unless the policy heeds them */
	uint64_t leaky_counters; /* those that can count one of them */
	unsigned int route_count;
	struct vpmu_physical_route routes[VPMU_SCHED_MAX_ROUTES];
};

bool layout_init(struct layout *layout, const struct vpmu_physical_pmu *description,
		 enum vpmu_smt_policy policy, struct vpmu_error *error);

struct demand layout_demand(const struct layout *layout, unsigned int thread,
			    const struct vpmu_request *request);

#endif
