/* SPDX-License-Identifier: MIT */
/* The front end, which delivers a group of instructions at a time. */
#ifndef VPMU_TIMING_FETCH_H
#define VPMU_TIMING_FETCH_H

#include "timing/steps.h"

/* An op cache is wider than dispatch, so that its queue fills again. */
#define CACHED_UOP_TIME (2 * SLOT / 3)

bool fetch_init(struct vpmu_timing *t);
void fetch_empty(struct vpmu_timing *t);

/* For a group whose line is not in the op cache. Returns when it can be dispatched. */
ticks fetch_uncached(struct vpmu_timing *t, struct decoded_line *place, uint64_t pc,
		     ticks dispatched);

INLINE void fetch_step(struct vpmu_timing *t, struct flow *flow, uint64_t pc)
{
	struct pipeline *p = &t->pipeline;
	struct front_end *front = &p->front;
	uint64_t line = (pc | t->memory.space) & t->memory.line_mask;
	struct decoded_line *cached;
	ticks delivered;

	if (line == front->line)
		return;
	delivered = front->delivered + later(front->gap, flow->uops * front->uop_time);
	end_group(p, flow);
	wait_for_room(t, flow);
	front->delivered = later(delivered, flow->dispatched - t->rates.queue);
	front->line = line;
	front->gap = t->rates.line_gap;
	front->uop_time = CACHED_UOP_TIME;
	p->fetch_bandwidth += past(delivered, flow->dispatched);
	flow->dispatched = later(delivered, flow->dispatched);
	cached = &t->op_cache.lines[line_hint(line) % HINTS];
	if (unlikely(cached->line != line || cached->evicted <= t->op_cache.decoded))
		flow->dispatched = fetch_uncached(t, cached, pc, flow->dispatched);
	front->branch = 0;
	retire(flow, flow->dispatched);
}

#endif
