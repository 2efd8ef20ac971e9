// SPDX-License-Identifier: MIT
/* Takes each frame of a log through its block's steps. */
#include "timing/blame.h"
#include "timing/fetch.h"
#include "timing/predict.h"
#include "timing/repeat.h"

enum pace {
	PACE_PREDICTED, /* whole frames that have their marks */
	PACE_WHOLE,
	/* Each step makes its own demands, describes its access, and may record its branch. */
	PACE_SINGLY,
};

static void record_branch(struct vpmu_timing *t, const uint64_t *frame, bool missed)
{
	const struct block *block = block_of(frame);

	*(*t->recorded)++ = (struct vpmu_branch){
		.from = branch_pc(block, frame),
		.to = target_of(block, frame),
		.kind = is_taken(block, frame) ? block->branch.kind : VPMU_EVENT_COND_NOT_TAKEN,
		.account = (uint8_t)t->account,
		.length = block->branch.length,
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

/* @kind is the step's, as a constant. */
INLINE void branch_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
			const uint64_t *frame, enum step_kind kind, enum pace pace)
{
	const struct block *block = block_of(frame);
	struct pipeline *p = &t->pipeline;
	uint64_t pc = frame[VPMU_FRAME_PC] + step->offset;
	bool fused = kind == STEP_FIRST_CONDITIONAL && p->front.fusing_pc == pc;
	unsigned int marks = pace == PACE_PREDICTED ? frame[VPMU_FRAME_BLOCK] & MARKS :
						      predict(&t->branches, block, frame);
	bool taken = kind == STEP_BRANCH || !(marks & MARK_NOT_TAKEN);
	ticks done =
		schedule(flow, p->ready[step->branch.source]) + (fused ? 0 : step->branch.latency);

	if (kind == STEP_FIRST_CONDITIONAL) {
		flow->demand -= demand_for(UOPS, fused);
		p->front.fusing_pc = 0;
	}
	retire(flow, done);
	if (taken) {
		p->front.line = NO_LINE;
		p->front.branch = pc;
		p->front.gap = step->branch.gaps[kind == STEP_BRANCH && (marks & MARK_VARIES)];
	}
	if (unlikely(marks & MARK_MISSED)) {
		t->counts[miss_event(block->branch.kind, taken)]++;
		p->flow = *flow;
		recover(t, done);
		*flow = p->flow;
	}
	if (pace == PACE_SINGLY && t->recorded)
		record_branch(t, frame, marks & MARK_MISSED);
}

INLINE void end_step(struct pipeline *p, const struct step *step, const uint64_t *frame)
{
	p->front.fusing_pc = bits_if(step->fuses, frame[VPMU_FRAME_PC] + step->offset);
}

static void far_step(struct vpmu_timing *t, const uint64_t *frame)
{
	const struct cost *cost = &t->core.ops[VPMU_OP_FAR_BRANCH];

	drain(t, to_ticks(&t->core, cost->latency), cost->uops);
	if (t->recorded)
		record_branch(t, frame, false);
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
	case STEP_SPACE:
		memory_set_space(&t->memory, frame[VPMU_FRAME_PC]);
		break;
	case STEP_INTERRUPT:
		vpmu_timing_interrupt(t, (unsigned int)frame[VPMU_FRAME_PC]);
		break;
	case STEP_FAR:
		far_step(t, frame);
		break;
	default:
		repeat_step(t, step, frame);
	}
}

/*
 * Returns whether the block has more. The common kinds are tested in turn, since a host predicts
 * far more conditional branches than indirect ones.
 */
INLINE bool take_step(struct vpmu_timing *t, struct flow *flow, const struct step *step,
		      const uint64_t *frame, enum pace pace)
{
	struct pipeline *p = &t->pipeline;
	enum step_kind kind = step->kind;

	if (pace == PACE_SINGLY && kind != STEP_FETCH)
		flow->demand += demand_of(step);
	if (kind < STEP_LOAD) {
		if (kind == STEP_LINK)
			link_step(p, flow, step);
		else
			finish_work(p, flow, step, 0);
	} else if (kind == STEP_LOAD) {
		load_step(t, flow, step, frame, pace == PACE_SINGLY);
	} else if (kind == STEP_STORE) {
		store_step(t, flow, step, frame, pace == PACE_SINGLY);
	} else if (kind == STEP_CONDITIONAL) {
		branch_step(t, flow, step, frame, STEP_CONDITIONAL, pace);
	} else if (kind == STEP_BRANCH) {
		branch_step(t, flow, step, frame, STEP_BRANCH, pace);
	} else if (kind == STEP_UNIT) {
		unit_step(t, flow, step, 0);
	} else if (kind == STEP_FETCH) {
		fetch_step(t, flow, frame[VPMU_FRAME_PC] + step->offset);
		if (pace != PACE_SINGLY)
			flow->demand += demand_from(step);
	} else if (kind == STEP_FIRST_CONDITIONAL) {
		branch_step(t, flow, step, frame, STEP_FIRST_CONDITIONAL, pace);
	} else if (kind == STEP_END) {
		end_step(p, step, frame);
	} else {
		p->flow = *flow;
		rare_step(t, step, frame);
		*flow = p->flow;
	}
	return kind < STEP_CONDITIONAL;
}

/* Returns the next frame. Unless they are predicted, it leaves the last. */
INLINE const uint64_t *run_frames(struct vpmu_timing *t, const uint64_t *frame, const uint64_t *end,
				  enum pace pace)
{
	struct flow flow = t->pipeline.flow;

	while (frame < end) {
		const struct block *block = block_of(frame);
		const uint64_t *next = frame + block->words;

		if (pace != PACE_PREDICTED && next == end)
			break;
		if (unlikely(block->account != t->account)) {
			t->pipeline.flow = flow;
			if (block->account == NO_ACCOUNT) {
				rare_step(t, block->steps, frame);
				flow = t->pipeline.flow;
				frame = next;
				continue;
			}
			switch_account(t, block->account);
		}
		fetch_step(t, &flow, frame[VPMU_FRAME_PC]);
		flow.demand += demand_from(block->steps);
		for (const struct step *step = block->steps + 1;
		     take_step(t, &flow, step, frame, pace);)
			step++;
		frame = next;
	}
	t->pipeline.flow = flow;
	return frame;
}

static __attribute__((noinline)) const uint64_t *
run_all_but_last(struct vpmu_timing *t, const uint64_t *frame, const uint64_t *end)
{
	return run_frames(t, frame, end, PACE_WHOLE);
}

void vpmu_timing_predict(struct vpmu_timing *t, uint64_t *frame, const uint64_t *end)
{
	for (const struct block *block; frame < end; frame += block->words) {
		block = block_of(frame);
		frame[VPMU_FRAME_BLOCK] |= predict(&t->branches, block, frame);
	}
}

void vpmu_timing_run_predicted(struct vpmu_timing *t, const uint64_t *frame, const uint64_t *end)
{
	t->recorded = NULL;
	run_frames(t, frame, end, PACE_PREDICTED);
	settle(t);
}

static __attribute__((noinline)) bool
take_explained_step(struct vpmu_timing *t, const struct step *step, const uint64_t *frame)
{
	struct before_step before = blame_before(t, step);
	bool goes_on = take_step(t, &t->pipeline.flow, step, frame, PACE_SINGLY);

	blame_step(t, step, frame[VPMU_FRAME_PC] + step->offset, &before);
	return goes_on;
}

/* Goes on with one frame, up to an instruction. Returns whether it is finished. */
static bool run_insns(struct vpmu_timing *t, const uint64_t *frame, unsigned int insns)
{
	const struct step *step = t->resume ? t->resume : block_of(frame)->steps;
	unsigned int insn = t->resume ? t->resume_insn : 0;

	if (insns && step->kind < STEP_SPACE && block_of(frame)->account != t->account)
		switch_account(t, block_of(frame)->account);
	t->resume = NULL;
	for (; insn < insns || step->kind >= STEP_END; insn++) {
		bool explains = t->blame.explaining >= VPMU_EXPLAIN_LAST && step->kind < STEP_END;

		if (step->kind < STEP_END)
			t->accesses = (struct vpmu_accesses){ 0 };
		if (explains)
			blame_begin_insn(t);
		for (unsigned int offset = step->offset; step->offset == offset; step++) {
			if (unlikely(step->kind == STEP_REPEAT) && !explains &&
			    t->blame.explaining) {
				blame_begin_insn(t);
				explains = true;
			}
			if (!(explains ? take_explained_step(t, step, frame) :
					 take_step(t, &t->pipeline.flow, step, frame, PACE_SINGLY)))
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
	while ((t->resume || branches || t->blame.explaining == VPMU_EXPLAIN_ALL) &&
	       frame + block_of(frame)->words < end) {
		run_insns(t, frame, VPMU_WHOLE_BLOCK);
		frame += block_of(frame)->words;
	}
	if (frame + block_of(frame)->words < end)
		frame = run_all_but_last(t, frame, end);
	if (run_insns(t, frame, insns))
		frame = end;
	settle(t);
	return frame;
}

void vpmu_timing_abandon(struct vpmu_timing *t, const uint64_t *frame)
{
	struct step end = end_before(t->resume);

	if (has_iterated(t->resume, frame))
		run_insns(t, frame, VPMU_WHOLE_BLOCK);
	else if (t->resume_insn)
		end_step(&t->pipeline, &end, frame);
	t->resume = NULL;
	settle(t);
}
