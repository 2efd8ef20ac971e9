/* SPDX-License-Identifier: MIT */
/*
 * The common steps, which decide the model's speed. They avoid branches that the host could not
 * predict, and work on a flow that may be a copy of the pipeline's.
 */
#ifndef VPMU_TIMING_STEPS_H
#define VPMU_TIMING_STEPS_H

#include "timing/slots.h"

INLINE void dispatch(struct flow *flow, unsigned int uops)
{
	flow->uops += uops;
	flow->dispatched += (ticks)uops * SLOT;
	flow->retired += (ticks)uops * SLOT;
}

INLINE void retire(struct pipeline *p, struct flow *flow, ticks done)
{
	flow->retired = later(flow->retired, done);
	p->retirements[flow->uops % RETIREMENTS] = flow->retired;
}

/* Once for each group, dispatch waits for room in the window, the store buffer and the queues. */
INLINE void wait_for_room(struct vpmu_timing *t, struct flow *flow)
{
	struct pipeline *p = &t->pipeline;
	ticks busy = later(flow->integer_units, later(p->load_units, p->vector_units));
	ticks room = later(p->retirements[(flow->uops - t->rates.window) % RETIREMENTS],
			   later(busy - t->rates.queue, flow->dispatched));
	ticks now = later(room, p->commits[(p->stores - t->rates.store_buffer) % COMMITS]);

	p->stalls.stores += now - room;
	p->stalls.dispatch += now - flow->dispatched;
	flow->dispatched = now;
	flow->integer_units = later(flow->integer_units, now);
	p->load_units = later(p->load_units, now);
	p->vector_units = later(p->vector_units, now);
	if (unlikely(p->stalls.dispatch > STALL_LUMP)) {
		p->flow = *flow;
		share_out_stalls(t);
	}
}

INLINE ticks sources_ready(const struct pipeline *p, const struct step *step, ticks start)
{
	const uint8_t *sources = step->work.sources;

	return later(later(start, p->ready[sources[0]]),
		     later(p->ready[sources[1]], p->ready[sources[2]]));
}

INLINE void finish_work(struct pipeline *p, struct flow *flow, const struct step *step, ticks start)
{
	ticks done = start + step->work.latency;

	p->ready[step->work.results[0]] = p->ready[step->work.results[1]] = done;
	retire(p, flow, done);
}

INLINE void simple_step(struct pipeline *p, struct flow *flow, const struct step *step)
{
	dispatch(flow, step->uops);
	flow->integer_units += step->work.interval;
	finish_work(p, flow, step, sources_ready(p, step, flow->dispatched));
}

/*
 * Units are handed out in the order of dispatch, whether or not the sources are ready. That bounds
 * the throughput rightly, and never makes an operation wait behind one that cannot start.
 */
INLINE ticks take_unit(struct vpmu_timing *t, const struct flow *flow, size_t unit, size_t op)
{
	ticks start = later(t->pipeline.units[unit], flow->dispatched);

	t->pipeline.units[unit] = start + t->rates.intervals[op];
	return start;
}

INLINE void dispatch_many(struct vpmu_timing *t, struct flow *flow, unsigned int uops)
{
	t->counts[VPMU_EVENT_HEAVY_SLOTS] += (ticks)uops * SLOT;
	for (unsigned int i = 0; i < uops; i++) {
		dispatch(flow, 1);
		retire(&t->pipeline, flow, flow->dispatched);
	}
}

INLINE void unit_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
		      ticks not_before)
{
	struct pipeline *p = &t->pipeline;
	size_t op = step->work.op;
	ticks start;

	dispatch(flow, step->uops != 0);
	start = later(take_unit(t, flow, step->work.unit, op), not_before);
	if (unlikely(step->uops > 1)) {
		t->counts[VPMU_EVENT_HEAVY_SLOTS] += SLOT;
		retire(p, flow, flow->dispatched);
		dispatch_many(t, flow, step->uops - 1u);
	}
	if (op < VPMU_OP_VECTOR_MOVE)
		flow->integer_units += t->rates.intervals[VPMU_OP_ALU];
	else
		p->vector_units += t->rates.intervals[VPMU_OP_VECTOR];
	finish_work(p, flow, step, later(sources_ready(p, step, start), flow->dispatched));
}

INLINE struct response access_data(struct vpmu_timing *t, const struct flow *flow,
				   const struct step *step, const uint64_t *frame,
				   enum vpmu_use use, uint64_t address)
{
	struct memory *m = &t->memory;
	const ticks *ready = t->pipeline.ready;
	ticks start =
		later(flow->dispatched, later(ready[step->access.base], ready[step->access.index]));
	uint64_t line = address >> m->line_shift;
	struct entry *translation = first_level_hint(&m->dtlb, page_hint(address));
	struct entry *entry = first_level_hint(&m->l1d, line);

	if (unlikely(!entry_translates(translation, address) || entry->key != line)) {
		struct request request = {
			.address = address,
			.pc = frame[VPMU_FRAME_PC] + step->offset,
			.stamp = flow->uops,
			.use = use,
			.is_hint = step->kind == STEP_PREFETCH,
			.dispatched = flow->dispatched,
			.start = start,
		};

		return memory_access(m, &request, t->counts);
	}
	translation->used = entry->used = flow->uops;
	return (struct response){ .asked = start, .start = start, .ready = entry->ready };
}

INLINE struct recent_store *recent_store(struct pipeline *p, uint64_t address)
{
	return &p->recent_stores[address / 4 % RECENT_STORES];
}

INLINE struct vpmu_outcome outcome_of(uint64_t address, const struct response *response)
{
	return (struct vpmu_outcome){ address, response->found, response->translated };
}

INLINE void load_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
		      const uint64_t *frame, bool describes)
{
	struct pipeline *p = &t->pipeline;
	uint64_t address = frame[step->access.word] | t->memory.space;
	const struct recent_store *store = recent_store(p, address);
	bool is_vector = step->access.is_vector, forwarded = store->address == address;
	ticks forward = store->form == step->access.form ? step->access.forward :
							   t->rates.forwards[is_vector];
	struct response response;
	ticks done;

	dispatch(flow, step->uops);
	p->loads++;
	p->load_units += t->rates.load_intervals[is_vector];
	response = access_data(t, flow, step, frame, VPMU_USE_LOAD, address);
	if (unlikely(forwarded & (store->size < step->access.size)))
		forward = t->rates.failed_forward;
	done = later(response.start, response.ready) + step->access.latency;
	done = later(done, (store->data + forward) & -(ticks)forwarded);
	p->ready[step->access.data] = done;
	p->stalls.loads[response.source] += past(done, later(flow->retired, flow->dispatched));
	retire(p, flow, done);
	if (describes) {
		t->accesses.load = outcome_of(frame[step->access.word], &response);
		t->accesses.load_latency =
			(uint32_t)((done - response.asked + t->rates.cycle / 2) / t->rates.cycle);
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
	uint64_t address = frame[step->access.word] | t->memory.space;
	struct response response;
	ticks data;

	dispatch(flow, step->uops);
	response = access_data(t, flow, step, frame, VPMU_USE_STORE, address);
	data = later(response.start, p->ready[step->access.data]);
	*recent_store(p, address) =
		(struct recent_store){ address, data, step->access.size, step->access.form };
	retire(p, flow, data);
	commit_store(p, flow, t->rates.store_intervals[step->access.is_vector], response.ready);
	if (describes)
		t->accesses.store = outcome_of(frame[step->access.word], &response);
}

#endif
