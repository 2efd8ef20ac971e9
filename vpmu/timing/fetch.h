/* SPDX-License-Identifier: MIT */
/* The front end, which delivers a group of instructions at a time. */
#ifndef VPMU_TIMING_FETCH_H
#define VPMU_TIMING_FETCH_H

#include "timing/steps.h"

bool fetch_init(struct vpmu_timing *t);
void fetch_empty(struct vpmu_timing *t);

/* For a group whose line has no hint in the op cache. It works on the pipeline's own flow. */
void fetch_uncached(struct vpmu_timing *t, uint64_t address);

INLINE void fetch_step(struct vpmu_timing *t, struct flow *flow, uint64_t pc)
{
	struct pipeline *p = &t->pipeline;
	struct front_end *front = &p->front;
	uint64_t address = pc | t->memory.space, line = address >> t->memory.line_shift;
	struct entry *cached = first_level_hint(&t->op_cache, line);
	ticks delivered;

	if (line == front->line)
		return;
	wait_for_room(t, flow);
	delivered = front->delivered +
		    later(front->gap, (flow->uops - front->first_uop) * front->uop_time);
	front->delivered = later(delivered, flow->dispatched - t->rates.queue);
	front->line = line;
	front->first_uop = flow->uops;
	front->gap = t->rates.line_gap;
	front->uop_time = t->rates.cached_uop;
	p->fetch_bandwidth += past(delivered, flow->dispatched);
	flow->dispatched = later(delivered, flow->dispatched);
	if (likely(cached->key == line)) {
		cached->used = flow->uops;
	} else {
		p->flow = *flow;
		fetch_uncached(t, address);
		*flow = p->flow;
	}
	front->branch = 0;
	front->deliveries[front->groups++ % FETCHES] = front->delivered;
}

#endif
