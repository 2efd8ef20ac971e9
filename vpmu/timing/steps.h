/* SPDX-License-Identifier: MIT */
/*
 * The common steps, which decide the model's speed. They avoid branches that the host could not
 * predict, and work on a flow that may be a copy of the pipeline's.
 */
#ifndef VPMU_TIMING_STEPS_H
#define VPMU_TIMING_STEPS_H

#include <string.h>

#include "timing/slots.h"

INLINE void add_demand(struct pipeline *p, struct flow *flow, struct demand demand)
{
	flow->uops += demand.uops;
	p->loads += demand.loads;
	p->integer_units += demand.integer_time;
	p->load_units += demand.load_time;
}

INLINE void retire(struct flow *flow, ticks done)
{
	flow->retired = later(flow->retired, done);
}

/* Before a group, dispatch waits for room in the window, the store buffer and the queues. */
INLINE void wait_for_room(struct vpmu_timing *t, struct flow *flow)
{
	struct pipeline *p = &t->pipeline;
	ticks window = p->retirements[(p->uops - t->rates.window) / RETIRED_UOPS % RETIREMENTS];
	ticks store_buffer = p->commits[(p->stores - t->rates.store_buffer) % COMMITS];
	ticks units = later(p->integer_units, p->load_units) - t->rates.queue;
	ticks now = later(later(window, units), flow->dispatched);

	if (unlikely(store_buffer > now)) {
		p->stalls.stores += store_buffer - now;
		now = store_buffer;
	}
	p->stalls.dispatch += now - flow->dispatched;
	flow->dispatched = now;
	p->integer_units = later(p->integer_units, now);
	p->load_units = later(p->load_units, now);
	if (unlikely(p->stalls.dispatch > STALL_LUMP)) {
		p->flow = *flow;
		share_out_stalls(t);
	}
}

INLINE void link_step(struct pipeline *p, struct flow *flow, const struct step *step)
{
	ticks done = later(p->ready[step->work.sources[0]], flow->dispatched) + step->work.latency;

	p->ready[step->work.results[0]] = done;
	retire(flow, done);
}

INLINE void finish_work(struct pipeline *p, struct flow *flow, const struct step *step, ticks start)
{
	const uint8_t *sources = step->work.sources;
	ticks done = later(later(p->ready[sources[0]], start), p->ready[sources[1]]) +
		     step->work.latency;

	p->ready[step->work.results[0]] = p->ready[step->work.results[1]] = done;
	retire(flow, done);
}

INLINE void unit_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
		      ticks not_before)
{
	struct pipeline *p = &t->pipeline;
	const ticks *intervals = t->rates.intervals;
	ticks start =
		take_unit(&p->units[step->work.unit], flow->dispatched, intervals[step->work.op]);

	if (unlikely(step->uops > 1))
		t->counts[VPMU_EVENT_HEAVY_SLOTS] += (ticks)step->uops * SLOT;
	if (step->work.op >= VPMU_OP_VECTOR_MOVE)
		start = later(start, take_unit(&p->vector_units, flow->dispatched,
					       intervals[VPMU_OP_VECTOR]));
	finish_work(p, flow, step,
		    later(later(start, not_before), p->ready[step->work.sources[2]]));
}

/* For an access that has no hint, and that could start at @start. */
struct response access_unhinted(struct vpmu_timing *t, const struct step *step,
				const uint64_t *frame, ticks dispatched, ticks start);

INLINE struct recent_store *recent_store(struct pipeline *p, uint64_t address)
{
	size_t size = sizeof(*p->recent_stores);

	/* By the word, in a form that compilers make two instructions of. */
	return (void *)((char *)p->recent_stores +
			(address * (size / 4) & (RECENT_STORES - 1) * size));
}

INLINE struct vpmu_outcome outcome_of(uint64_t address, const struct response *response)
{
	return (struct vpmu_outcome){ address, response->found, response->translated };
}

INLINE ticks forwarded_at(const struct vpmu_timing *t, const struct step *step,
			  const struct recent_store *store)
{
	if (likely(!memcmp(&store->shape, &step->access.shape, sizeof(store->shape))))
		return store->data + step->access.forward;
	if (store->shape.size < step->access.shape.size)
		return store->data + t->rates.failed_forward;
	return store->data + later(step->access.forward, t->rates.forward);
}

INLINE ticks finish_load(struct vpmu_timing *t, struct flow *flow, const struct step *step,
			 uint64_t address, const struct response *response)
{
	struct pipeline *p = &t->pipeline;
	const struct recent_store *store = recent_store(p, address);
	ticks done = later(response->start, response->ready) + step->access.latency;

	if (store->address == (uint32_t)address)
		done = later(done, forwarded_at(t, step, store));
	p->ready[step->access.data] = done;
	p->stalls.loads[response->source] -= flow->retired;
	retire(flow, done);
	p->stalls.loads[response->source] += flow->retired;
	return done;
}

/* With @describes, it notes what became of the access. */
INLINE void load_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
		      const uint64_t *frame, bool describes)
{
	uint64_t address = frame[step->access.word];
	ticks start = later(t->pipeline.ready[step->access.address], flow->dispatched), done;
	struct response response = { .start = start };

	/* The first call is compiled for a hit alone. */
	if (likely(memory_hits(&t->memory, &t->memory.l1d, address, flow->dispatched,
			       &response.ready))) {
		done = finish_load(t, flow, step, address, &response);
	} else {
		response = access_unhinted(t, step, frame, flow->dispatched, start);
		done = finish_load(t, flow, step, address, &response);
	}
	if (describes) {
		t->accesses.load = outcome_of(address, &response);
		t->accesses.load_latency =
			(uint32_t)((done - start + t->rates.cycle / 2) / t->rates.cycle);
	}
}

INLINE void commit_store(struct pipeline *p, const struct flow *flow, ticks interval, ticks line)
{
	p->committed = later(p->committed + interval, later(flow->retired, line));
	p->commits[++p->stores % COMMITS] = p->committed;
}

INLINE void store_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
		       const uint64_t *frame, bool describes)
{
	struct pipeline *p = &t->pipeline;
	uint64_t address = frame[step->access.word];
	struct recent_store *store = recent_store(p, address);
	struct response response = { .start = later(p->ready[step->access.address],
						    flow->dispatched) };

	if (unlikely(!memory_hits(&t->memory, &t->memory.l1d, address, flow->dispatched,
				  &response.ready)))
		response = access_unhinted(t, step, frame, flow->dispatched, response.start);
	store->data = later(response.start, p->ready[step->access.data]);
	retire(flow, store->data);
	commit_store(p, flow, step->access.interval, response.ready);
	store->address = (uint32_t)address;
	store->shape = step->access.shape;
	if (describes)
		t->accesses.store = outcome_of(address, &response);
}

#endif
