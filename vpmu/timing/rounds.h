/* SPDX-License-Identifier: MIT */
/* Between rounds, dispatch waits for room in the window, the scheduler and the queues. */
#ifndef VPMU_TIMING_ROUNDS_H
#define VPMU_TIMING_ROUNDS_H

#include "timing/slots.h"

INLINE ticks *retirement_of(struct pipeline *p, uint64_t uop)
{
	return &p->retirements[uop / ROUND_UOPS % RETIREMENTS];
}

INLINE void note_retirement(struct pipeline *p, uint64_t uops, ticks retired)
{
	*retirement_of(p, p->uops) = *retirement_of(p, p->uops + ROUND_UOPS) = retired;
	for (uint64_t uop = 2UL * ROUND_UOPS; unlikely(uop < uops); uop += ROUND_UOPS)
		*retirement_of(p, p->uops + uop) = retired;
	p->uops += uops;
}

/*
 * By Little's law, a scheduler of 80 entries can take on 80 cycles of waiting in each cycle. But it
 * cannot be full while fewer than 80 micro-operations are in flight.
 */
INLINE void fill_scheduler(struct vpmu_timing *t, struct flow *flow)
{
	struct pipeline *p = &t->pipeline;

	p->scheduler =
		earlier(p->scheduler + flow->waits * t->rates.scheduler_entry / WHOLE_SCHEDULER,
			*retirement_of(p, p->uops - t->rates.scheduler));
	flow->waits = 0;
}

INLINE void fill_units(struct vpmu_timing *t, demand round)
{
	struct pipeline *p = &t->pipeline;
	uint64_t vectors = demanded(round, VECTOR_LOADS), others = demanded(round, LOADS) - vectors;

	p->loads += vectors + others;
	p->load_units += vectors * t->rates.vector_load + others * t->rates.load;
	p->integer_units += demanded(round, INTEGER_TURNS) * t->rates.intervals[VPMU_OP_ALU];
}

INLINE void wait_for_room(struct vpmu_timing *t, struct flow *flow)
{
	struct pipeline *p = &t->pipeline;
	ticks window = *retirement_of(p, p->uops - t->rates.window);
	ticks store_buffer = p->commits[(p->stores - t->rates.store_buffer) % COMMITS];
	ticks units = later(p->integer_units, p->load_units) - t->rates.queue;
	ticks now = later(later(window, units), later(p->scheduler, flow->dispatched));

	if (unlikely(store_buffer > now)) {
		p->stalls.stores += store_buffer - now;
		now = store_buffer;
	}
	p->stalls.dispatch += now - flow->dispatched;
	flow->dispatched = p->scheduler = now;
	p->integer_units = later(p->integer_units, now);
	p->load_units = later(p->load_units, now);
	p->front.delivered = later(p->front.delivered, now - t->rates.queue);
}

/* It must come right after the end of a group. */
INLINE void end_round(struct vpmu_timing *t, struct flow *flow)
{
	struct pipeline *p = &t->pipeline;

	note_retirement(p, demanded(p->round, UOPS), later(flow->retired, flow->dispatched));
	fill_scheduler(t, flow);
	fill_units(t, p->round);
	p->round = 0;
	wait_for_room(t, flow);
	if (unlikely(p->stalls.dispatch > STALL_LUMP)) {
		p->flow = *flow;
		share_out_stalls(t);
	}
}

#endif
