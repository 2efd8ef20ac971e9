/* SPDX-License-Identifier: MIT */
/*
 * The common steps, which decide the model's speed. They avoid branches that the host could not
 * predict, and work on a flow that may be a copy of the pipeline's.
 */
#ifndef VPMU_TIMING_STEPS_H
#define VPMU_TIMING_STEPS_H

#include "timing/forwarding.h"
#include "timing/slots.h"

INLINE void retire(struct flow *flow, ticks done)
{
	flow->retired = later(flow->retired, done);
}

/* Returns when a step can start, and notes how long it waits in the scheduler for that. */
INLINE ticks schedule(struct flow *flow, ticks sources)
{
	ticks start = later(sources, flow->dispatched);

	flow->waits += start - flow->dispatched;
	return start;
}

INLINE void link_step(struct pipeline *p, struct flow *flow, const struct step *step)
{
	ticks done = schedule(flow, p->ready[step->work.sources[0]]) + step->work.latency;

	p->ready[step->work.results[0]] = done;
	retire(flow, done);
}

INLINE void finish_work(struct pipeline *p, struct flow *flow, const struct step *step, ticks start)
{
	const uint8_t *sources = step->work.sources;
	ticks done =
		schedule(flow, later(later(p->ready[sources[0]], p->ready[sources[1]]), start)) +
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

	if (unlikely(step->uops > 1)) {
		t->counts[VPMU_EVENT_HEAVY_SLOTS] += (ticks)step->uops * SLOT;
		/* It has one place in the op cache. */
		p->front.quick_uops += step->uops - 1;
	}
	if (step->work.op >= VPMU_OP_VECTOR_MOVE)
		start = later(start, take_unit(&p->vector_units, flow->dispatched,
					       intervals[VPMU_OP_VECTOR]));
	finish_work(p, flow, step,
		    later(later(start, not_before), p->ready[step->work.sources[2]]));
}

/* For an access that has no hint, and that could start at @start. */
struct response access_unhinted(struct vpmu_timing *t, const struct step *step,
				const uint64_t *frame, ticks dispatched, ticks start);

INLINE struct vpmu_outcome outcome_of(uint64_t address, const struct response *response)
{
	return (struct vpmu_outcome){ address, response->found, response->translated };
}

INLINE ticks finish_load(struct vpmu_timing *t, struct flow *flow, const struct step *step,
			 uint64_t address, const struct response *response)
{
	struct pipeline *p = &t->pipeline;
	ticks done = response->start;

	if (unlikely(response->ready > done))
		done = response->source == VPMU_FOUND_L1 && p->committed > done ?
			       await_line_or_store(p, step, (uint32_t)address, done,
						   response->ready) :
			       response->ready;
	done = await_stores(t, step, address, done + step->access.latency);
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
	ticks start = schedule(flow, t->pipeline.ready[step->access.address]), done;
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
	retire(flow, later(response.start + t->rates.translation, store->data));
	commit_store(p, flow, step->access.interval, response.ready);
	store->address = (uint32_t)address;
	store->shape = step->access.shape;
	store->number = (uint16_t)p->stores;
	if (describes)
		t->accesses.store = outcome_of(address, &response);
}

#endif
