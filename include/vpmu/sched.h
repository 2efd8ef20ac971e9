/* SPDX-License-Identifier: MIT */
/*
 * The scheduler: which physical counter serves which request, and may the SMT sibling run too?
 *
 * One scheduler serves one core of a described PMU. It has no clock and no lock: the embedder
 * starts each round, and makes one call at a time.
 */
#ifndef VPMU_SCHED_H
#define VPMU_SCHED_H

#include <vpmu/pmu.h>

/* How the threads of one core share its counters. Values are stable. */
enum vpmu_smt_policy {
	VPMU_SMT_PER_THREAD, /* each takes what it can get */
	VPMU_SMT_SPLIT, /* each keeps to its own part */
	VPMU_SMT_PER_COUNTER, /* a corrupting event keeps the siblings' same slot empty */
	VPMU_SMT_EXCLUSIVE, /* one at a time */
};

/* "per-thread", "split", "per-counter" or "exclusive"; NULL past the last policy. */
const char *vpmu_smt_policy_name(enum vpmu_smt_policy policy);
bool vpmu_smt_policy_find(const char *name, enum vpmu_smt_policy *policy, struct vpmu_error *error);

/* How many of @counters each of @threads siblings has when they are dealt out evenly. */
unsigned int vpmu_smt_split_share(unsigned int counters, unsigned int threads);

#define VPMU_SCHED_MAX_THREADS 8
#define VPMU_SCHED_MAX_COUNTERS 64
#define VPMU_SCHED_MAX_ROUTES 64
/* The most counters that may be able to count a corrupting event. */
#define VPMU_SCHED_MAX_LEAKY 12

struct vpmu_physical_counter {
	uint64_t events; /* the events that it can count */
	uint32_t width; /* in bits */

	/*
	 * The threads that may use it under the split policy, one bit each. The counters that
	 * have 0 here are dealt out in equal runs, from thread 0 on.
	 */
	uint32_t split_threads;
};

/* One way for events to reach a counter. */
struct vpmu_physical_route {
	uint64_t events;
	uint64_t counters; /* that it leads to, one bit each */

	/*
	 * What else a request takes up on this route, such as an event selector or the other half
	 * of its counter. The description numbers these as it likes. Each exists once a core.
	 */
	uint64_t resources;
	uint32_t width; /* if it leaves the counter fewer bits than it has; or else 0 */
};

/* Grows only at the end. */
struct vpmu_physical_pmu {
	uint32_t size; /* sizeof this struct in the embedder's build */
	uint32_t threads; /* of one core */
	uint32_t counter_count; /* as one thread sees them */
	const struct vpmu_physical_counter *counters;

	/* The counters that exist once a core, one bit each. The rest are per thread. */
	uint64_t shared_counters;

	/*
	 * The events that leak into the siblings' counter of the same index. While one is counted
	 * under the per-counter policy, each thread also has only its share of the counters that
	 * could count one.
	 */
	uint64_t corrupting_events;

	/*
	 * If there are any, each request needs one besides its counter, and prefers the earlier.
	 * In the worst case, a round tries every combination of routes.
	 */
	uint32_t route_count;
	const struct vpmu_physical_route *routes;
};

/* What one counter is wanted for. */
struct vpmu_request {
	uint64_t events; /* it must be able to count them all */
	uint64_t counters; /* it must be one of these, one bit each; 0 for any */
	uint32_t min_width;
};

struct vpmu_sched;

/* A vCPU or a context. In each round it has all the counters that it asked for, or none. */
struct vpmu_sched_client;

/* Copies the description. Returns NULL, and says why, if that is inconsistent. */
struct vpmu_sched *vpmu_sched_new(const struct vpmu_physical_pmu *pmu, enum vpmu_smt_policy policy,
				  struct vpmu_error *error);

/* Also frees the clients that have not left. */
void vpmu_sched_free(struct vpmu_sched *sched);

/* Adds a client that asks for nothing yet. Returns NULL for a bad @thread, or out of memory. */
struct vpmu_sched_client *vpmu_sched_join(struct vpmu_sched *sched, unsigned int thread);
void vpmu_sched_leave(struct vpmu_sched_client *client);

/*
 * Replaces the client's requests. It keeps its place in the queue, and has no counters until the
 * next round. Returns false, and changes nothing, if they would not fit even on an idle core.
 */
bool vpmu_sched_request(struct vpmu_sched_client *client, const struct vpmu_request *requests,
			size_t count);

/*
 * Starts a round, in which any request may move to another counter. Clients are taken longest
 * waiting first, and one is passed over only if no assignment at all serves both it and those
 * already taken. So among N clients, none that has requests waits N rounds.
 *
 * Returns whether any was passed over. If not, no new round is needed until a request changes.
 */
bool vpmu_sched_next_round(struct vpmu_sched *sched);

/* The same, after a request has changed, but those whose turn it is keep it if they still fit. */
bool vpmu_sched_resume_round(struct vpmu_sched *sched);

/* The index of the counter that serves a request in this round, or -1. */
int vpmu_sched_counter(const struct vpmu_sched_client *client, size_t request);
/* The same for its route. Also -1 if the PMU has none. */
int vpmu_sched_route(const struct vpmu_sched_client *client, size_t request);

#endif
