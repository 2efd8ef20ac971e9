// SPDX-License-Identifier: MIT
/* String instructions. Microcode has the front end to itself, and moves a line at a time. */
#include "timing/repeat.h"
#include "timing/rounds.h"
#include "timing/steps.h"

#define PACED_BYTES 64

struct string {
	enum vpmu_use use;
	bool exists;
	uint64_t address;
	uint64_t *line; /* the last that it touched */
	struct vpmu_outcome *outcome;
};

/* Dispatches @uops, and nothing else for the rest of @time. */
static void run_microcode(struct vpmu_timing *t, unsigned int uops, ticks time)
{
	struct pipeline *p = &t->pipeline;
	ticks idle = past(time, (ticks)uops * SLOT);

	t->counts[VPMU_EVENT_HEAVY_SLOTS] += (ticks)uops * SLOT;
	p->flow.demand += demand_for(UOPS, uops);
	p->flow.dispatched += idle;
	p->stalls.dispatch += idle;
	end_group(p, &p->flow);
	retire(&p->flow, p->flow.dispatched);
}

static void start_string(struct vpmu_timing *t, const struct step *step)
{
	const struct cost *cost = &t->core.ops[step->repeat.op];
	struct pipeline *p = &t->pipeline;
	ticks sources = later(p->ready[step->repeat.sources[0]], p->ready[step->repeat.sources[1]]);

	end_group(p, &p->flow);
	run_microcode(t, cost->uops,
		      past(sources, p->flow.dispatched) + to_ticks(&t->core, cost->latency));
	p->repeat.load_line = p->repeat.store_line = NO_LINE;
}

static void touch_line(struct vpmu_timing *t, const struct string *string, uint64_t pc, ticks time)
{
	struct pipeline *p = &t->pipeline;
	struct request request = {
		.address = string->address | t->memory.space,
		.pc = pc + string->use,
		.use = string->use,
		.streams = true,
	};
	struct response response;

	end_round(t, &p->flow);
	run_microcode(t, 1, time);
	request.start = request.dispatched = p->flow.dispatched;
	response = memory_access(&t->memory, &request, t->counts);
	*string->outcome = outcome_of(string->address, &response);
	if (string->use == VPMU_USE_STORE) {
		commit_store(p, &p->flow, 0, response.ready);
		return;
	}
	p->loads++;
	p->stalls.loads[response.source] += past(response.ready, p->flow.retired);
	retire(&p->flow, response.ready);
}

/* The elements from this one on that begin in its line. */
static uint64_t left_in_line(const struct vpmu_timing *t, uint64_t address, int64_t stride)
{
	uint64_t last = LOW_BITS(t->memory.line_shift), offset = address & last;

	return (stride > 0 ? (last - offset) / (uint64_t)stride : offset / (uint64_t)-stride) + 1;
}

static void run_iterations(struct vpmu_timing *t, const struct step *step, uint64_t pc,
			   struct string strings[2], int64_t stride, uint64_t left)
{
	bool copies = step->repeat.op == VPMU_OP_STRING_COPY;
	ticks interval = t->rates.intervals[step->repeat.op];
	ticks line_time = (interval << t->memory.line_shift) / PACED_BYTES;

	while (left) {
		uint64_t count = left;

		for (struct string *string = strings; string < strings + 2; string++) {
			uint64_t line = string->address >> t->memory.line_shift;

			if (!string->exists)
				continue;
			/* A copy's load has taken one slot of the time for its line. */
			if (line != *string->line)
				touch_line(
					t, string, pc,
					bits_if(copies && string->use == VPMU_USE_STORE,
						past(line_time, bits_if(strings[0].exists, SLOT))));
			*string->line = line;
			count = earlier(count, left_in_line(t, string->address, stride));
		}
		if (!copies)
			run_microcode(t, 0, count * interval);
		for (struct string *string = strings; string < strings + 2; string++)
			string->address += count * (uint64_t)stride;
		left -= count;
	}
}

void repeat_step(struct vpmu_timing *t, const struct step *step, const uint64_t *frame)
{
	struct pipeline *p = &t->pipeline;
	uint64_t pc = frame[VPMU_FRAME_PC] + step->offset, complete = frame[step->repeat.word] & 1;
	int64_t iterations = (int64_t)(frame[step->repeat.word] - complete) / VPMU_ITERATION;
	int64_t size = step->repeat.size ? step->repeat.size : 1;
	int64_t stride = iterations < 0 ? -size : size;
	uint64_t count = (uint64_t)(iterations < 0 ? -iterations : iterations);
	uint64_t span = (count - 1) * (uint64_t)stride;
	struct string strings[] = {
		{ VPMU_USE_LOAD, step->repeat.load_word, frame[step->repeat.load_word] - span,
		  &p->repeat.load_line, &t->accesses.load },
		{ VPMU_USE_STORE, step->repeat.store_word, frame[step->repeat.store_word] - span,
		  &p->repeat.store_line, &t->accesses.store },
	};

	if (p->repeat.pc != pc)
		start_string(t, step);
	run_iterations(t, step, pc, strings, stride, count);
	for (struct string *string = strings; count && string < strings + 2; string++)
		string->outcome->address =
			bits_if(string->exists, string->address - (uint64_t)stride);
	p->repeat.pc = complete ? 0 : pc;
	if (complete)
		p->ready[step->repeat.results[0]] = p->ready[step->repeat.results[1]] =
			p->flow.dispatched;
}
