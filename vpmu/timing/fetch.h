/* SPDX-License-Identifier: MIT */
/* The front end, which delivers a group of instructions at a time. */
#ifndef VPMU_TIMING_FETCH_H
#define VPMU_TIMING_FETCH_H

#include "timing/rounds.h"
#include "timing/steps.h"

bool fetch_init(struct vpmu_timing *t);
void fetch_empty(struct vpmu_timing *t);

/* For a group whose line is not in the op cache. Returns when it can be dispatched. */
ticks fetch_uncached(struct vpmu_timing *t, struct decoded_line *place, uint64_t pc,
		     ticks dispatched);

/* For a group with more micro-operations than come at once. */
INLINE ticks delivery_time(const struct vpmu_timing *t, int64_t uops)
{
	int64_t quick = t->pipeline.front.quick_uops;

	if (quick < 0)
		return uops * t->rates.decoded_uop;
	return t->rates.cycle +
	       ((uint32_t)(uops - quick - 1) / t->rates.burst + 1) * t->rates.next_burst;
}

INLINE void fetch_step(struct vpmu_timing *t, struct flow *flow, uint64_t pc)
{
	struct pipeline *p = &t->pipeline;
	struct front_end *front = &p->front;
	uint64_t line = (pc | t->memory.space) & t->memory.line_mask;
	int64_t uops = (int64_t)demanded(flow->demand, UOPS);
	struct decoded_line *cached;
	ticks gap = front->gap;

	if (line == front->line)
		return;
	if (unlikely(uops > front->quick_uops))
		gap = later(gap, delivery_time(t, uops));
	front->delivered += gap;
	front->quick_uops = front->line == NO_LINE ? t->rates.burst : UNLIMITED_BURST;
	front->line = line;
	front->gap = t->rates.line_gap;
	end_group(p, flow);
	if (demanded(p->round, UOPS) >= ROUND_UOPS)
		end_round(t, flow);
	p->fetch_bandwidth += past(front->delivered, flow->dispatched);
	flow->dispatched = later(front->delivered, flow->dispatched);
	cached = &t->op_cache.lines[line_hint(line) % HINTS];
	if (unlikely(cached->line != line || cached->evicted <= t->op_cache.decoded))
		flow->dispatched = fetch_uncached(t, cached, pc, flow->dispatched);
	front->branch = 0;
	retire(flow, flow->dispatched);
}

#endif
