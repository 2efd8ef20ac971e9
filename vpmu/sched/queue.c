// SPDX-License-Identifier: MIT
/* The queue of clients, and whose turn it is. */
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "core/error.h"
#include "sched/assign.h"

struct vpmu_sched_client {
	TAILQ_ENTRY(vpmu_sched_client) link;
	struct vpmu_sched *sched;
	unsigned int thread;
	bool served;
	bool has_turn; /* it was served, though its requests may have changed since */
	size_t count;
	struct demand demands[VPMU_SCHED_MAX_COUNTERS];
};

TAILQ_HEAD(client_queue, vpmu_sched_client);

struct vpmu_sched {
	struct layout layout;
	struct client_queue queue; /* longest waiting first */
};

struct vpmu_sched *vpmu_sched_new(const struct vpmu_physical_pmu *pmu, enum vpmu_smt_policy policy,
				  struct vpmu_error *error)
{
	struct vpmu_sched *sched = malloc(sizeof(*sched));

	if (!sched) {
		refuse(error, "out of memory");
		return NULL;
	}
	if (!layout_init(&sched->layout, pmu, policy, error)) {
		free(sched);
		return NULL;
	}
	TAILQ_INIT(&sched->queue);
	return sched;
}

void vpmu_sched_free(struct vpmu_sched *sched)
{
	struct vpmu_sched_client *client, *next;

	if (!sched)
		return;
	for (client = TAILQ_FIRST(&sched->queue); client; client = next) {
		next = TAILQ_NEXT(client, link);
		free(client);
	}
	free(sched);
}

struct vpmu_sched_client *vpmu_sched_join(struct vpmu_sched *sched, unsigned int thread)
{
	struct vpmu_sched_client *client;

	if (thread >= sched->layout.threads)
		return NULL;
	client = calloc(1, sizeof(*client));
	if (!client)
		return NULL;
	client->sched = sched;
	client->thread = thread;
	TAILQ_INSERT_TAIL(&sched->queue, client, link);
	return client;
}

void vpmu_sched_leave(struct vpmu_sched_client *client)
{
	if (!client)
		return;
	TAILQ_REMOVE(&client->sched->queue, client, link);
	free(client);
}

bool vpmu_sched_request(struct vpmu_sched_client *client, const struct vpmu_request *requests,
			size_t count)
{
	const struct layout *layout = &client->sched->layout;
	struct demands alone = { .count = count };

	if (count > layout->counter_count)
		return false;
	for (size_t i = 0; i < count; i++)
		alone.at[i] = layout_demand(layout, client->thread, &requests[i]);
	if (!layout_assign(layout, &alone))
		return false;
	memcpy(client->demands, alone.at, count * sizeof(alone.at[0]));
	client->count = count;
	client->served = false;
	return true;
}

static bool admit(const struct vpmu_sched_client *client, struct demands *admitted)
{
	size_t before = admitted->count;
	bool fits = true;

	for (size_t i = 0; fits && i < client->count; i++)
		fits = demands_add(admitted, client->demands[i]);
	if (fits && layout_assign(&client->sched->layout, admitted))
		return true;
	admitted->count = before;
	return false;
}

/* Moves the clients that fit from the queue to @served. Returns whether any did not. */
static bool serve(struct vpmu_sched *sched, bool only_with_turn, struct client_queue *served,
		  struct demands *admitted)
{
	struct vpmu_sched_client *client, *next;
	bool passed_over = false;

	for (client = TAILQ_FIRST(&sched->queue); client; client = next) {
		next = TAILQ_NEXT(client, link);
		if (only_with_turn && !client->has_turn)
			continue;
		client->served = client->has_turn = client->count && admit(client, admitted);
		if (client->served) {
			TAILQ_REMOVE(&sched->queue, client, link);
			TAILQ_INSERT_TAIL(served, client, link);
		} else if (client->count) {
			passed_over = true;
		}
	}
	return passed_over;
}

static bool schedule(struct vpmu_sched *sched, bool resuming)
{
	struct client_queue served = TAILQ_HEAD_INITIALIZER(served);
	struct demands admitted = { 0 };
	const struct demand *result = admitted.at;
	struct vpmu_sched_client *client;
	bool passed_over;

	if (resuming)
		serve(sched, true, &served, &admitted);
	passed_over = serve(sched, false, &served, &admitted);
	TAILQ_FOREACH(client, &served, link)
	{
		memcpy(client->demands, result, client->count * sizeof(*result));
		result += client->count;
	}
	TAILQ_CONCAT(&sched->queue, &served, link);
	return passed_over;
}

/*
 * The first client with requests always fits, and then goes behind all who wait. So each round
 * brings every waiting client at least one place nearer the front.
 */
bool vpmu_sched_next_round(struct vpmu_sched *sched)
{
	return schedule(sched, false);
}

bool vpmu_sched_resume_round(struct vpmu_sched *sched)
{
	return schedule(sched, true);
}

int vpmu_sched_counter(const struct vpmu_sched_client *client, size_t request)
{
	return client->served && request < client->count ? client->demands[request].counter : -1;
}

int vpmu_sched_route(const struct vpmu_sched_client *client, size_t request)
{
	if (vpmu_sched_counter(client, request) < 0 || !client->demands[request].routes)
		return -1;
	return client->demands[request].route;
}
