// SPDX-License-Identifier: MIT
#include "timing/fetch.h"

/* The op cache holds whole lines here. Compiled code runs about this many of a line's uops. */
#define LINE_UOPS 12
#define LEAST_WAYS 4

bool fetch_init(struct vpmu_timing *t)
{
	size_t entries = t->core.taken_branches, sets = 1;

	t->op_cache.capacity = t->core.op_cache / LINE_UOPS;
	while (entries / sets >= 2 * (size_t)LEAST_WAYS)
		sets *= 2;
	return outer_level_init(&t->taken_branches, entries / sets * sets, entries / sets);
}

void fetch_empty(struct vpmu_timing *t)
{
	t->op_cache.decoded += t->op_cache.capacity;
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
	if (uops_so_far(&t->pipeline) - front->last_uop > FETCHES * LINE_UOPS / 2)
		front->predicted =
			later(front->predicted, front->delivered - FETCHES * t->rates.cycle);
	front->last_uop = uops_so_far(&t->pipeline);
	return later(front->predicted, front->deliveries[front->count % FETCHES]);
}

static __attribute__((noinline)) ticks fetch_unhinted(struct vpmu_timing *t, ticks asked,
						      ticks dispatched)
{
	struct request request = { .address = t->pipeline.front.line,
				   .use = VPMU_USE_FETCH,
				   .dispatched = dispatched,
				   .start = asked };
	struct response response = memory_access(&t->memory, &request, t->counts);

	return later(response.start, response.ready);
}

ticks fetch_uncached(struct vpmu_timing *t, struct decoded_line *place, uint64_t pc,
		     ticks dispatched)
{
	struct front_end *front = &t->pipeline.front;
	ticks asked, ready;

	*place = (struct decoded_line){ front->line, ++t->op_cache.decoded + t->op_cache.capacity };
	front->quick_uops = DECODED;
	if (front->branch && !knows_branch(t, front->branch))
		front->predicted = front->delivered += t->rates.redirect;

	asked = asked_at(t);
	if (!memory_hits(&t->memory, &t->memory.l1i, pc, dispatched, &ready))
		ready = fetch_unhinted(t, asked, dispatched);
	front->delivered = later(front->delivered, ready);
	front->deliveries[front->count++ % FETCHES] = front->delivered;
	t->counts[VPMU_EVENT_FETCH_LATENCY_SLOTS] += past(front->delivered, dispatched);
	return later(front->delivered, dispatched);
}
