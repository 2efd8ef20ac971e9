// SPDX-License-Identifier: MIT
/* What happens between blocks goes into the log too, so that nobody need wait for the model. */
#include "timing/predict.h"

#define WORD sizeof(uint64_t)

static uint64_t *log_note(uint64_t *end, const struct block *note, uint64_t value)
{
	end[VPMU_FRAME_BLOCK] = (uintptr_t)note;
	end[VPMU_FRAME_PC] = value;
	return end + VPMU_FRAME_HEADER;
}

uint64_t *vpmu_timing_log_space(uint64_t *end, uint64_t space)
{
	static const _Alignas(VPMU_BLOCK_ALIGNMENT) struct block note = {
		.words = VPMU_FRAME_HEADER,
		.account = NO_ACCOUNT,
		.steps = { { .kind = STEP_SPACE } },
	};

	return log_note(end, &note, space);
}

uint64_t *vpmu_timing_log_interrupt(uint64_t *end, unsigned int account)
{
	static const _Alignas(VPMU_BLOCK_ALIGNMENT) struct block note = {
		.words = VPMU_FRAME_HEADER,
		.account = NO_ACCOUNT,
		.steps = { { .kind = STEP_INTERRUPT } },
	};

	return log_note(end, &note, account);
}

/* Returns the first step after that many instructions, or NULL if the block has no more. */
static const struct step *skip_insns(const struct step *step, unsigned int insns)
{
	for (; insns; step++) {
		if (step->kind >= STEP_CONDITIONAL)
			return NULL;
		insns -= step[1].offset != step->offset;
	}
	return step->kind == STEP_END ? NULL : step;
}

/* The frame gets a shorter copy of its block, which lies among its own words. */
uint64_t *vpmu_timing_log_cut(const uint64_t *first, uint64_t *end, const void *running,
			      unsigned int insns, const uint64_t *limit)
{
	const struct block *block = running;
	const struct step *rest = skip_insns(block->steps, insns);
	struct block *copy = (void *)(end + (-(uintptr_t)end % VPMU_BLOCK_ALIGNMENT) / WORD);
	uint64_t *frame;
	size_t steps, words;

	if (end - first < block->words || block_of(end - block->words) != block)
		return NULL;
	frame = end - block->words;
	if (!rest || has_iterated(rest, frame))
		return end;
	if (!insns)
		return frame;

	steps = (size_t)(rest - block->steps);
	words = (size_t)((uint64_t *)copy - frame) +
		(sizeof(*block) + (steps + 1) * sizeof(*rest)) / WORD;
	if ((ptrdiff_t)words > limit - frame)
		return NULL;
	*copy = (struct block){ .words = (uint16_t)words, .account = block->account };
	memcpy(copy->steps, block->steps, steps * sizeof(*rest));
	copy->steps[steps] = end_before(rest);
	add_up_demands(copy->steps, copy->steps + steps + 1);
	frame[VPMU_FRAME_BLOCK] = (uintptr_t)copy;
	return frame + words;
}
