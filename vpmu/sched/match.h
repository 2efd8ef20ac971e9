/* SPDX-License-Identifier: MIT */
/* Bipartite matching of demands to the counters of one core. */
#ifndef VPMU_SCHED_MATCH_H
#define VPMU_SCHED_MATCH_H

#include <vpmu/sched.h>

/* A slot is one piece of hardware: a shared counter, or one thread's copy of another. */
#define MAX_SLOTS (VPMU_SCHED_MAX_THREADS * VPMU_SCHED_MAX_COUNTERS)

struct demand {
	uint64_t allowed; /* counters, one bit each */
	uint8_t thread;
	bool corrupting;
	uint8_t counter, route; /* the result */
	uint64_t routes; /* that would do, one bit each; 0 if it needs none */
};

struct demands {
	size_t count;
	struct demand at[MAX_SLOTS];
};

/* Fails when there are more demands than any core has slots. */
bool demands_add(struct demands *demands, struct demand demand);

/* Gives each demand a slot of its own, if that can be done at all. */
bool match(struct demands *demands, uint64_t shared_counters);

#endif
