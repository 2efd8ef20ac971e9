// SPDX-License-Identifier: MIT
/* Takes each frame of a log through its block's steps. */
#include "timing/fetch.h"
#include "timing/repeat.h"

static __attribute__((noinline)) void record_branch(struct vpmu_timing *t, const struct step *step,
						    uint64_t pc, uint64_t target, bool taken,
						    bool missed)
{
	*(*t->recorded)++ = (struct vpmu_branch){
		.from = pc,
		.to = target,
		.kind = taken ? step->branch.kind : VPMU_EVENT_COND_NOT_TAKEN,
		.account = (uint8_t)t->account,
		.length = step->branch.length,
		.mispredicted = missed,
	};
}

static enum vpmu_event miss_event(enum vpmu_event kind, bool taken)
{
	switch (kind) {
	case VPMU_EVENT_INDIRECT_JUMPS:
		return VPMU_EVENT_INDIRECT_JUMP_MISSES;
	case VPMU_EVENT_INDIRECT_CALLS:
		return VPMU_EVENT_INDIRECT_CALL_MISSES;
	case VPMU_EVENT_RETURNS:
		return VPMU_EVENT_RETURN_MISSES;
	default:
		return taken ? VPMU_EVENT_COND_TAKEN_MISSES : VPMU_EVENT_COND_NOT_TAKEN_MISSES;
	}
}

INLINE ticks gap_after(struct vpmu_timing *t, enum step_kind kind, uint64_t pc)
{
	if (kind == STEP_INDIRECT)
		return t->rates.indirect_gaps[target_varies(&t->branches, pc)];
	return kind == STEP_CALL || kind == STEP_RETURN ? t->rates.call_gap : t->rates.taken_gap;
}

/* @kind is the step's, as a constant. */
INLINE void branch_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
			const uint64_t *frame, enum step_kind kind)
{
	struct pipeline *p = &t->pipeline;
	struct branches *b = &t->branches;
	uint64_t pc = frame[VPMU_FRAME_PC] + step->offset, outcome = frame[step->branch.word];
	bool conditional = kind == STEP_CONDITIONAL || kind == STEP_FIRST_CONDITIONAL;
	bool fused = kind == STEP_FIRST_CONDITIONAL && p->front.fusing_pc == pc;
	bool taken = !conditional || outcome, missed = false;
	uint64_t target = kind == STEP_RETURN || kind == STEP_INDIRECT ?
				  outcome :
				  frame[VPMU_FRAME_PC] + (uint64_t)(int64_t)step->branch.target;
	ticks done;

	flow->uops -= fused;
	done = take_unit(&p->units[VPMU_OP_BRANCH], flow->dispatched + flow->uops * SLOT,
			 t->rates.intervals[VPMU_OP_BRANCH]);
	done = later(done, p->ready[step->branch.sources[0]]);
	if (kind != STEP_JUMP && kind != STEP_CALL)
		done = later(done, p->ready[step->branch.sources[1]]);
	done += fused ? 0 : step->branch.latency;
	retire(flow, done);

	if (kind == STEP_FIRST_CONDITIONAL)
		p->front.fusing_pc = 0;
	if (conditional)
		missed = misses_direction(b, pc, taken);
	else if (kind == STEP_RETURN)
		missed = misses_return(b, target);
	else if (kind == STEP_INDIRECT)
		missed = misses_target(b, pc, target);
	if (kind == STEP_CALL ||
	    (kind == STEP_INDIRECT && step->branch.kind == VPMU_EVENT_INDIRECT_CALLS))
		note_call(b, pc + step->branch.length, target);
	if (taken) {
		note_taken(b, pc, target);
		p->front.line = NO_LINE;
		p->front.branch = pc;
		p->front.gap = gap_after(t, kind, pc);
	}
	if (unlikely(missed)) {
		t->counts[miss_event(step->branch.kind, taken)]++;
		p->flow = *flow;
		recover(t, done);
		*flow = p->flow;
	}
	if (unlikely(t->recorded))
		record_branch(t, step, pc, target, taken, missed);
}

static void far_step(struct vpmu_timing *t, const struct step *step, const uint64_t *frame)
{
	const struct cost *cost = &t->core.ops[VPMU_OP_FAR_BRANCH];

	drain(t, to_ticks(&t->core, cost->latency), cost->uops);
	if (t->recorded)
		record_branch(t, step, frame[VPMU_FRAME_PC] + step->offset,
			      frame[step->branch.word], true, false);
}

/* These work on the pipeline's own flow. */
static __attribute__((noinline)) void rare_step(struct vpmu_timing *t, const struct step *step,
						const uint64_t *frame)
{
	struct pipeline *p = &t->pipeline;

	switch (step->kind) {
	case STEP_ORDERED:
		unit_step(t, &p->flow, step, p->committed);
		break;
	case STEP_SERIAL:
		drain(t, step->work.latency, step->uops);
		break;
	case STEP_PREFETCH:
		access_unhinted(t, step, frame, p->flow.dispatched,
				later(p->ready[step->access.address], p->flow.dispatched));
		break;
	case STEP_FAR:
		far_step(t, step, frame);
		break;
	default:
		repeat_step(t, step, frame);
	}
}

/*
 * Returns whether the block has more. With @singly, each step makes its own demands and describes
 * its access. The common kinds are tested in turn, since a host predicts far more conditional
 * branches than indirect ones.
 */
INLINE bool take_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
		      const uint64_t *frame, bool singly)
{
	struct pipeline *p = &t->pipeline;

	if (singly && step->kind != STEP_FETCH)
		add_demand(p, flow, demand_of(step, t->rates.intervals[VPMU_OP_ALU]));
	if (step->kind == STEP_SIMPLE) {
		finish_work(p, flow, step, flow->dispatched);
		return true;
	}
	if (step->kind == STEP_LOAD) {
		load_step(t, flow, step, frame, singly);
		return true;
	}
	if (step->kind == STEP_STORE) {
		store_step(t, flow, step, frame, singly);
		return true;
	}
	switch (step->kind) {
	case STEP_FETCH:
		fetch_step(t, flow, frame[VPMU_FRAME_PC] + step->offset);
		if (!singly)
			add_demand(p, flow, step->demand);
		return true;
	case STEP_UNIT:
		unit_step(t, flow, step, 0);
		return true;
	case STEP_CONDITIONAL:
		branch_step(t, flow, step, frame, STEP_CONDITIONAL);
		return false;
	case STEP_FIRST_CONDITIONAL:
		branch_step(t, flow, step, frame, STEP_FIRST_CONDITIONAL);
		return false;
	case STEP_JUMP:
		branch_step(t, flow, step, frame, STEP_JUMP);
		return false;
	case STEP_CALL:
		branch_step(t, flow, step, frame, STEP_CALL);
		return false;
	case STEP_RETURN:
		branch_step(t, flow, step, frame, STEP_RETURN);
		return false;
	case STEP_INDIRECT:
		branch_step(t, flow, step, frame, STEP_INDIRECT);
		return false;
	case STEP_END:
		t->pipeline.front.fusing_pc =
			bits_if(step->fuses, frame[VPMU_FRAME_PC] + step->offset);
		return false;
	default:
		t->pipeline.flow = *flow;
		rare_step(t, step, frame);
		*flow = t->pipeline.flow;
		return step->kind < STEP_CONDITIONAL;
	}
}

INLINE const struct block *block_of(const uint64_t *frame)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): translated code writes words. */
	return (const struct block *)(uintptr_t)frame[VPMU_FRAME_BLOCK];
}

/* Runs all frames but the last, and returns that. */
static __attribute__((noinline)) const uint64_t *
run_frames(struct vpmu_timing *t, const uint64_t *frame, const uint64_t *end)
{
	struct flow flow = t->pipeline.flow;

	for (const struct block *block; block = block_of(frame), frame + block->words < end;
	     frame += block->words) {
		if (unlikely(block->account != t->account)) {
			t->pipeline.flow = flow;
			switch_account(t, block->account);
		}
		if (unlikely(block->steps->kind != STEP_FETCH))
			continue;
		fetch_step(t, &flow, frame[VPMU_FRAME_PC]);
		add_demand(&t->pipeline, &flow, block->steps->demand);
		for (const struct step *step = block->steps + 1;
		     take_step(t, &flow, step, frame, false);)
			step++;
	}
	t->pipeline.flow = flow;
	return frame;
}

/* Goes on with one frame, up to an instruction. Returns whether it is finished. */
static bool run_insns(struct vpmu_timing *t, const uint64_t *frame, unsigned int insns)
{
	const struct step *step = t->resume ? t->resume : block_of(frame)->steps;
	unsigned int insn = t->resume ? t->resume_insn : 0;

	if (block_of(frame)->account != t->account)
		switch_account(t, block_of(frame)->account);
	t->resume = NULL;
	for (; insn < insns || step->kind == STEP_END; insn++) {
		if (step->kind != STEP_END)
			t->accesses = (struct vpmu_accesses){ 0 };
		for (unsigned int offset = step->offset; step->offset == offset; step++) {
			if (!take_step(t, &t->pipeline.flow, step, frame, true))
				return true;
		}
	}
	t->resume = step;
	t->resume_insn = insn;
	return false;
}

const uint64_t *vpmu_timing_run(struct vpmu_timing *t, const uint64_t *frame, const uint64_t *end,
				unsigned int insns, struct vpmu_branch **branches)
{
	if (frame == end)
		return end;
	t->recorded = branches;
	if (t->resume && frame + block_of(frame)->words < end) {
		run_insns(t, frame, VPMU_WHOLE_BLOCK);
		frame += block_of(frame)->words;
	}
	if (frame + block_of(frame)->words < end)
		frame = run_frames(t, frame, end);
	if (run_insns(t, frame, insns))
		frame = end;
	settle(t);
	return frame;
}

void vpmu_timing_abandon(struct vpmu_timing *t, const uint64_t *frame)
{
	const struct step *step = t->resume + (t->resume->kind == STEP_FETCH);

	if (step->kind == STEP_REPEAT && frame[step->repeat.word])
		run_insns(t, frame, VPMU_WHOLE_BLOCK);
	t->resume = NULL;
	settle(t);
}
