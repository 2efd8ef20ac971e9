// SPDX-License-Identifier: MIT
#include "timing/fetch.h"

/* The op cache holds whole lines here. Compiled code runs about this many of a line's uops. */
#define LINE_UOPS 12
#define LEAST_WAYS 4

/* From LEAST_WAYS up to twice that, so that the number of sets is a power of two. */
static size_t ways_for(size_t entries, size_t *sets)
{
	for (*sets = 1; entries / *sets >= 2 * LEAST_WAYS;)
		*sets *= 2;
	return later(entries / *sets, 1);
}

bool fetch_init(struct vpmu_timing *t)
{
	size_t sets, ways = ways_for(t->core.taken_branches, &sets);

	return outer_level_init(&t->taken_branches, sets * ways, ways);
}

void fetch_empty(struct vpmu_timing *t)
{
	size_t sets, ways = ways_for(t->core.op_cache / LINE_UOPS, &sets);

	first_level_reset(&t->op_cache, sets * ways, ways);
	outer_level_empty(&t->taken_branches);
}

/* Hot branches never get here, which spares the host and leaves the table a little more room. */
static bool knows_branch(struct vpmu_timing *t, uint64_t pc)
{
	return outer_level_touch(&t->taken_branches, scatter(pc, 32), pc);
}

/* The predictor runs ahead, and asks for each line as it comes to it. */
static ticks asked_at(struct vpmu_timing *t)
{
	struct front_end *front = &t->pipeline.front;

	/* The groups since the last of these took no time to speak of. */
	if (t->pipeline.uops - front->last_uop > FETCHES * LINE_UOPS / 2)
		front->predicted =
			later(front->predicted, front->delivered - FETCHES * t->rates.cycle);
	front->last_uop = t->pipeline.uops;
	return later(front->predicted, front->deliveries[front->count % FETCHES]);
}

ticks fetch_uncached(struct vpmu_timing *t, ticks dispatched)
{
	struct front_end *front = &t->pipeline.front;
	struct request request = { .address = front->line, .use = VPMU_USE_FETCH };
	struct response response;
	bool found = false;

	if (t->core.op_cache)
		memory_take_line(&t->memory, &t->op_cache, front->line, dispatched, &found);
	if (found)
		return dispatched;
	front->uop_time = t->rates.decoded_uop;
	if (front->branch && !knows_branch(t, front->branch))
		front->predicted = front->delivered += t->rates.redirect;

	request.dispatched = dispatched;
	request.start = asked_at(t);
	response = memory_access(&t->memory, &request, t->counts);
	front->delivered = later(front->delivered, later(response.start, response.ready));
	front->deliveries[front->count++ % FETCHES] = front->delivered;
	t->counts[VPMU_EVENT_FETCH_LATENCY_SLOTS] += past(front->delivered, dispatched);
	return later(front->delivered, dispatched);
}
