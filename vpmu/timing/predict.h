/* SPDX-License-Identifier: MIT */
/* Predicts the branch that ends a frame. That needs nothing of the pipeline, so it can run ahead.
 */
#ifndef VPMU_TIMING_PREDICT_H
#define VPMU_TIMING_PREDICT_H

#include "timing/block.h"
#include "timing/branches.h"

/* These may be in the low bits of a frame's pointer to its block. */
#define MARK_MISSED 1
#define MARK_VARIES 2
#define MARK_NOT_TAKEN 4
#define MARKS (VPMU_BLOCK_ALIGNMENT - 1)

INLINE const struct block *block_of(const uint64_t *frame)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): translated code writes words. */
	return (const struct block *)(uintptr_t)(frame[VPMU_FRAME_BLOCK] & ~(uint64_t)MARKS);
}

INLINE uint64_t branch_pc(const struct block *block, const uint64_t *frame)
{
	return frame[VPMU_FRAME_PC] + block->branch.offset;
}

INLINE bool is_taken(const struct block *block, const uint64_t *frame)
{
	return block->branch.kind != VPMU_EVENT_COND_TAKEN || frame[block->branch.word];
}

/* Even if it is not taken. */
INLINE uint64_t target_of(const struct block *block, const uint64_t *frame)
{
	if (block->branch.word && block->branch.kind != VPMU_EVENT_COND_TAKEN)
		return frame[block->branch.word];
	return frame[VPMU_FRAME_PC] + (uint64_t)(int64_t)block->branch.target;
}

/* Returns the frame's marks. */
INLINE unsigned int predict(struct branches *b, const struct block *block, const uint64_t *frame)
{
	uint64_t pc = branch_pc(block, frame), target = target_of(block, frame);
	enum vpmu_event kind = block->branch.kind;
	unsigned int marks = 0;

	if (kind == VPMU_EVENT_COND_TAKEN) {
		marks |= bits_if(misses_direction(b, pc, is_taken(block, frame)), MARK_MISSED);
		if (!is_taken(block, frame))
			return marks | MARK_NOT_TAKEN;
	} else if (kind == VPMU_EVENT_RETURNS) {
		marks |= bits_if(misses_return(b, target), MARK_MISSED);
	} else if (kind == VPMU_EVENT_INDIRECT_JUMPS || kind == VPMU_EVENT_INDIRECT_CALLS) {
		marks |= bits_if(misses_target(b, pc, target), MARK_MISSED);
		marks |= bits_if(target_varies(b, pc), MARK_VARIES);
	} else if (!kind || kind == VPMU_EVENT_FAR_BRANCHES) {
		return marks;
	}
	if (kind == VPMU_EVENT_DIRECT_CALLS || kind == VPMU_EVENT_INDIRECT_CALLS)
		note_call(b, pc + block->branch.length, target);
	note_taken(b, pc, target);
	return marks;
}

#endif
