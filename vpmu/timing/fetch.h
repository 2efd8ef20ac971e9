/* SPDX-License-Identifier: MIT */
/* The front end, which delivers a group of instructions at a time. */
#ifndef VPMU_TIMING_FETCH_H
#define VPMU_TIMING_FETCH_H

#include "timing/steps.h"

/* An op cache is wider than dispatch, so that its queue fills again. */
#define CACHED_UOP_TIME (2 * SLOT / 3)

bool fetch_init(struct vpmu_timing *t);
void fetch_empty(struct vpmu_timing *t);

/* For a group whose line has no hint in the op cache. Returns when it can be dispatched. */
ticks fetch_uncached(struct vpmu_timing *t, ticks dispatched);

INLINE void fetch_step(struct vpmu_timing *t, struct flow *flow, uint64_t pc)
{
	struct pipeline *p = &t->pipeline;
	struct front_end *front = &p->front;
	uint64_t line = (pc | t->memory.space) & t->memory.line_mask;
	struct entry *cached = first_level_hint(&t->op_cache, line_hint(line));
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
	if (likely(cached->key == line))
		cached->used = flow->dispatched;
	else
		flow->dispatched = fetch_uncached(t, flow->dispatched);
	front->branch = 0;
	retire(flow, flow->dispatched);
}

#endif
