/* SPDX-License-Identifier: MIT */
/* Follows a thread's calls and returns, from the blocks that it visits. */
#ifndef MONITOR_SHADOW_STACK_H
#define MONITOR_SHADOW_STACK_H

#include <vpmu/private/emulator.h>

#include "monitor/call-paths.h"
#include "monitor/open-calls.h"

/* What all threads share. */
struct shadow_stacks {
	struct call_paths paths;
	struct open_calls open;
};

/* All zeros is a new thread, in the kernel. */
struct shadow_stack {
	uint32_t pid;
	struct origin origin; /* for new paths */
	struct position position;
	uint64_t callee; /* of the latest call */
	uint64_t binding_sp; /* of a call whose function the dynamic linker is looking up, or 0 */

	/* The caller keeps these two. */
	struct vpmu_visit last;
	uint64_t branch_sp; /* after the last branch before that, if it ends in an indirect jump */

	/* How it came into the kernel. */
	struct {
		bool from_user;
		struct position position;
		uint32_t path; /* with the trap */
		uint64_t sp;
	} entry;
};

static inline enum vpmu_ending visit_ending(const struct vpmu_visit *visit)
{
	return (visit->shape >> VPMU_SHAPE_ENDING_SHIFT) % 16;
}

/* From the shapes of the last visit and the next. */
static inline bool shadow_stack_may_move(uint64_t last, uint64_t next)
{
	return (last ^ (next & VPMU_SHAPE_USER)) &
	       (VPMU_SHAPE_USER | UINT64_C(15) << VPMU_SHAPE_ENDING_SHIFT);
}

/*
 * If it may, moves on from the last visit to the next. Returns whether that has been called.
 * *@called is 0, or the path that the last visit has led to before, and gets that if it is a call.
 */
bool shadow_stack_move(struct shadow_stacks *all, struct shadow_stack *stack,
		       const struct vpmu_visit *next, uint32_t *called);

#endif
