// SPDX-License-Identifier: MIT
/* The scheduler on random PMUs, against the rules written out plainly and a brute-force search. */
#include <kselftest_harness.h>
#include <vpmu/sched.h>

#include "rig.h"

#define SEEDS 1500
#define ROUNDS 24
#define MOST_COUNTERS 6
#define MOST_ROUTES 4
#define MOST_CLIENTS 5
#define MOST_REQUESTS 3
#define CORRUPTING BIT64(3)

struct client {
	struct vpmu_sched_client *handle;
	unsigned int thread, count;
	struct vpmu_request requests[MOST_REQUESTS];
	unsigned int waited; /* rounds passed over since it last ran */
};

struct world {
	uint64_t seed;
	enum vpmu_smt_policy policy;
	struct vpmu_physical_counter counters[MOST_COUNTERS];
	struct vpmu_physical_route routes[MOST_ROUTES];
	struct vpmu_physical_pmu pmu;
	struct vpmu_sched *sched;
	unsigned int client_count;
	struct client clients[MOST_CLIENTS];
};

/* Requests, and the counters that they are on. */
struct plan {
	int count;
	struct use {
		struct vpmu_request request;
		unsigned int thread;
		int counter, route;
	} uses[MOST_CLIENTS * MOST_REQUESTS];
};

static unsigned int below(struct world *world, unsigned int limit)
{
	return next_random(&world->seed) % limit;
}

static bool split_allows(const struct vpmu_physical_pmu *pmu, unsigned int thread, int counter)
{
	unsigned int undealt = 0, position = 0, share;

	if (pmu->counters[counter].split_threads)
		return pmu->counters[counter].split_threads & BIT64(thread);
	for (int i = 0; i < (int)pmu->counter_count; i++) {
		undealt += !pmu->counters[i].split_threads;
		position += !pmu->counters[i].split_threads && i < counter;
	}
	share = undealt / pmu->threads;
	return position >= thread * share && position < (thread + 1) * share;
}

static bool route_suits(const struct world *world, const struct use *use)
{
	const struct vpmu_physical_route *route;

	if (use->route < 0 || use->route >= (int)world->pmu.route_count)
		return !world->pmu.route_count && use->route == -1;
	route = &world->routes[use->route];
	return (route->events & use->request.events) == use->request.events &&
	       route->counters & BIT64(use->counter) &&
	       (!route->width || route->width >= use->request.min_width);
}

static bool suits(const struct world *world, const struct use *use)
{
	const struct vpmu_physical_counter *counter;

	if (use->counter < 0 || use->counter >= (int)world->pmu.counter_count)
		return false;
	counter = &world->counters[use->counter];
	return (counter->events & use->request.events) == use->request.events &&
	       counter->width >= use->request.min_width && route_suits(world, use) &&
	       (!use->request.counters || use->request.counters & BIT64(use->counter)) &&
	       (world->policy != VPMU_SMT_SPLIT ||
		split_allows(&world->pmu, use->thread, use->counter));
}

static bool clash(const struct world *world, const struct use *a, const struct use *b)
{
	if (world->policy == VPMU_SMT_EXCLUSIVE && a->thread != b->thread)
		return true;
	if (a->route >= 0 && world->routes[a->route].resources & world->routes[b->route].resources)
		return true;
	if (a->counter != b->counter)
		return false;
	return a->thread == b->thread || world->pmu.shared_counters & BIT64(a->counter) ||
	       (world->policy == VPMU_SMT_PER_COUNTER &&
		(a->request.events | b->request.events) & CORRUPTING);
}

static bool within_shares(const struct world *world, const struct plan *plan, int count)
{
	unsigned int used[VPMU_SCHED_MAX_THREADS] = { 0 }, leaky = 0;
	bool corrupting = false, within = true;

	for (unsigned int i = 0; i < world->pmu.counter_count; i++)
		leaky += !!(world->counters[i].events & CORRUPTING);
	for (const struct use *use = plan->uses; use < plan->uses + count; use++) {
		corrupting |= !!(use->request.events & CORRUPTING);
		used[use->thread] += !!(world->counters[use->counter].events & CORRUPTING);
		within &= used[use->thread] * world->pmu.threads <= leaky;
	}
	return world->policy != VPMU_SMT_PER_COUNTER || !corrupting || within;
}

/* Whether one use keeps the rules, given that those before it do. */
static bool legal(const struct world *world, const struct plan *plan, int index)
{
	if (!suits(world, &plan->uses[index]))
		return false;
	for (int i = 0; i < index; i++) {
		if (clash(world, &plan->uses[i], &plan->uses[index]))
			return false;
	}
	return within_shares(world, plan, index + 1);
}

/* Steps through each pair of a route and a counter. */
static bool try_next(const struct world *world, struct use *use)
{
	if (use->counter >= 0 && use->route + 1 < (int)world->pmu.route_count) {
		use->route++;
		return true;
	}
	use->route = world->pmu.route_count ? 0 : -1;
	return ++use->counter < (int)world->pmu.counter_count;
}

/* Tries every counter for every request. Without @backtrack, this is first fit. */
static bool search(const struct world *world, struct plan plan, bool backtrack)
{
	int depth = 0;

	for (int i = 0; i < plan.count; i++)
		plan.uses[i].counter = -1;
	while (depth >= 0 && depth < plan.count) {
		if (try_next(world, &plan.uses[depth])) {
			depth += legal(world, &plan, depth);
		} else if (backtrack) {
			plan.uses[depth--].counter = -1;
		} else {
			return false;
		}
	}
	return depth == plan.count;
}

static struct plan plan_with(struct plan plan, const struct client *client)
{
	for (unsigned int i = 0; i < client->count; i++)
		plan.uses[plan.count++] = (struct use){ client->requests[i], client->thread,
							vpmu_sched_counter(client->handle, i),
							vpmu_sched_route(client->handle, i) };
	return plan;
}

static bool runs(const struct client *client)
{
	return vpmu_sched_counter(client->handle, 0) >= 0;
}

static void join(struct world *world, struct client *client)
{
	*client = (struct client){ .thread = below(world, world->pmu.threads) };
	client->handle = vpmu_sched_join(world->sched, client->thread);
}

static void make_world(struct world *world, enum vpmu_smt_policy policy, uint64_t seed)
{
	struct vpmu_physical_pmu *pmu = &world->pmu;

	*world = (struct world){ .seed = seed, .policy = policy };
	pmu->size = sizeof(*pmu);
	pmu->threads = below(world, 4) ? 2 : 1 + below(world, 3);
	pmu->counter_count = 2 + below(world, MOST_COUNTERS - 1);
	pmu->counters = world->counters;
	pmu->corrupting_events = CORRUPTING;
	for (unsigned int i = 0; i < pmu->counter_count; i++) {
		struct vpmu_physical_counter *counter = &world->counters[i];

		counter->events = below(world, 2) ? 15 : below(world, 16);
		counter->width = 16 << below(world, 3);
		counter->split_threads = below(world, 2) ? 0 : below(world, 1 << pmu->threads);
		if (below(world, 4) < seed % 4) {
			pmu->shared_counters |= BIT64(i);
			counter->events &= ~CORRUPTING;
			counter->split_threads &= -counter->split_threads;
		}
	}
	pmu->route_count = seed % 3 ? 0 : 1 + below(world, MOST_ROUTES);
	pmu->routes = world->routes;
	for (unsigned int i = 0; i < pmu->route_count; i++) {
		struct vpmu_physical_route *route = &world->routes[i];

		route->events = below(world, 4) ? 15 : below(world, 16);
		route->counters = 1 + below(world, (1 << pmu->counter_count) - 1);
		route->resources = below(world, 8);
		route->width = 16 * below(world, 3);
	}
	world->sched = vpmu_sched_new(pmu, policy, NULL);
	world->client_count = 2 + below(world, MOST_CLIENTS - 1);
	for (unsigned int i = 0; i < world->client_count; i++)
		join(world, &world->clients[i]);
}

static struct client with_new_requests(struct world *world, struct client client)
{
	client.count = below(world, MOST_REQUESTS + 1);
	for (struct vpmu_request *request = client.requests;
	     request < client.requests + client.count; request++) {
		request->events = below(world, 6) ? BIT64(below(world, 4)) : below(world, 16);
		request->counters = below(world, 3) ? 0 : below(world, 1 << MOST_COUNTERS);
		request->min_width = below(world, 4) ? 0 : 32;
	}
	return client;
}

struct trial {
	struct world world;

	/* These show that the random cases are not all easy ones. */
	unsigned int refused, passed_over, beyond_first_fit;
};

/* The checks return the property that does not hold, or NULL. */
static const char *check_change(struct trial *trial, struct client *client)
{
	struct world *world = &trial->world;
	struct client changed;
	bool accepted;

	if (!below(world, 16)) {
		vpmu_sched_leave(client->handle);
		join(world, client);
	}
	changed = with_new_requests(world, *client);
	accepted = vpmu_sched_request(client->handle, changed.requests, changed.count);
	if (accepted != search(world, plan_with((struct plan){ 0 }, &changed), true))
		return "requests are accepted just when brute force fits them on an idle core";
	if (accepted)
		*client = changed;
	trial->refused += !accepted;
	return NULL;
}

static const char *check_round(struct trial *trial)
{
	struct world *world = &trial->world;
	struct client *end = world->clients + world->client_count;
	bool said_passed_over = vpmu_sched_next_round(world->sched), passed_over = false;
	struct plan running = { 0 };

	for (struct client *client = world->clients; client < end; client++) {
		if (runs(client)) {
			running = plan_with(running, client);
			client->waited = 0;
		}
	}
	for (int i = 0; i < running.count; i++) {
		if (!legal(world, &running, i))
			return "no constraint is broken";
	}
	trial->beyond_first_fit += !search(world, running, false);

	for (struct client *client = world->clients; client < end; client++) {
		if (runs(client) || !client->count)
			continue;
		if (search(world, plan_with(running, client), true))
			return "a client waits only if brute force cannot add it";
		if (++client->waited >= world->client_count)
			return "among N clients, none waits N rounds";
		passed_over = true;
	}
	trial->passed_over += passed_over;
	return passed_over == said_passed_over ? NULL : "a round says whether anybody waits";
}

static void check_policy(struct __test_metadata *_metadata, enum vpmu_smt_policy policy)
{
	struct trial *trial = &(struct trial){ 0 };
	struct world *world = &trial->world;

	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		const char *broken = NULL;

		make_world(world, policy, seed);
		for (int round = 0; round < ROUNDS && !broken; round++) {
			/* Some guests reprogram all the time, and some hardly ever. */
			for (unsigned int i = 0; i < world->client_count && !broken; i++) {
				if (round < 3 || !below(world, 1 + i * i))
					broken = check_change(trial, &world->clients[i]);
			}
			if (!broken)
				broken = check_round(trial);
		}
		vpmu_sched_free(world->sched);
		ASSERT_EQ(NULL, broken)
		TH_LOG("seed %d: %s", (int)seed, broken);
	}
	EXPECT_GT(trial->refused, SEEDS);
	EXPECT_GT(trial->passed_over, SEEDS);
	EXPECT_GT(trial->beyond_first_fit, SEEDS / 10);
}

TEST(per_thread_rounds_are_legal_complete_and_fair)
{
	check_policy(_metadata, VPMU_SMT_PER_THREAD);
}

TEST(split_rounds_are_legal_complete_and_fair)
{
	check_policy(_metadata, VPMU_SMT_SPLIT);
}

TEST(per_counter_rounds_are_legal_complete_and_fair)
{
	check_policy(_metadata, VPMU_SMT_PER_COUNTER);
}

TEST(exclusive_rounds_are_legal_complete_and_fair)
{
	check_policy(_metadata, VPMU_SMT_EXCLUSIVE);
}

TEST_HARNESS_MAIN
