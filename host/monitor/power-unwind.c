// SPDX-License-Identifier: MIT
/* Kernel call chains, from the back chain and the registers that interrupts leave on it. */
#include <string.h>

#include "monitor/power.h"

#define MAX_STEPS 256
#define VECTORS_END 0x7000
#define SCV_MASK 0xfc000003u
#define SCV 0x44000001u

/* The start of a struct pt_regs. */
struct saved {
	uint64_t general[32];
	uint64_t ip, msr, first_argument, ctr, lr;
};

/* A frame that holds one has a mark. The second form is from Linux 6.2. */
static const struct {
	uint64_t mark;
	unsigned int mark_offset, offset;
} marks[] = { { UINT64_C(0x7265677368657265), 96, 112 }, { 0x53474552, 32, 48 } };

static bool find_saved(const struct view *view, uint64_t sp, struct saved *saved)
{
	for (size_t i = 0; i < sizeof(marks) / sizeof(*marks); i++) {
		/* A function's frame may still hold the mark of an interrupt that is over. */
		if (view_word(view, sp + marks[i].mark_offset) == marks[i].mark &&
		    view_read(view, sp + marks[i].offset, saved, sizeof(*saved)) ==
			    sizeof(*saved) &&
		    ((saved->msr & MSR_PROBLEM_STATE) ||
		     saved->general[STACK_POINTER] == view_word(view, sp)))
			return true;
	}
	return false;
}

/* Returns false at the end of the chain. Clears @interrupted unless it steps over an interrupt. */
static bool step(const struct view *view, struct saved *cursor, bool *interrupted)
{
	uint64_t *sp = &cursor->general[STACK_POINTER], chain = view_word(view, *sp);
	struct power_frame frame = { .allocated = true };
	struct saved saved;

	if (*interrupted)
		frame = power_frame_at(view, cursor->ip, chain - *sp);
	*interrupted = frame.allocated && find_saved(view, *sp, &saved);
	if (*interrupted) {
		*cursor = saved;
		return !(saved.msr & MSR_PROBLEM_STATE) == is_kernel_address(saved.ip);
	}
	/* A function that moves to an interrupt stack has a frame on both. */
	if (frame.allocated)
		*sp = chain - *sp > MAX_STACK_SIZE ? view_word(view, chain) : chain;
	cursor->ip = (frame.returns_by_lr ? cursor->lr : view_word(view, *sp + LR_SAVE_OFFSET)) - 1;
	return is_kernel_address(*sp) && is_kernel_address(cursor->ip + 1) &&
	       power_follows_call(view, cursor->ip + 1);
}

bool power_unwind(const struct view *view, struct control_sample *sample)
{
	struct saved cursor = { .ip = view->ip, .lr = view->power.lr };
	bool interrupted = true;

	memcpy(cursor.general, view->general, sizeof(cursor.general));
	sample->frames[sample->frame_count++] = cursor.ip;
	/* At the very start and end of an interrupt, the stack is still user mode's. */
	if (!is_kernel_address(cursor.general[STACK_POINTER])) {
		bool after_scv = (view_int(view, cursor.lr - 4) & SCV_MASK) == SCV;

		cursor.ip = after_scv ? cursor.lr : view->power.srr0;
		cursor.msr = MSR_PROBLEM_STATE;
		if (is_kernel_address(cursor.ip))
			return true;
	} else if (cursor.ip - POWER_KERNEL_BASE < VECTORS_END) {
		cursor.ip = view->power.srr0;
		sample->frames[sample->frame_count++] = cursor.ip;
	}
	for (int steps = 0; !(cursor.msr & MSR_PROBLEM_STATE); steps++) {
		if (steps == MAX_STEPS || !step(view, &cursor, &interrupted))
			return true;
		if (!(cursor.msr & MSR_PROBLEM_STATE) && sample->frame_count < CONTROL_MAX_FRAMES)
			sample->frames[sample->frame_count++] = cursor.ip;
	}
	sample->flags |= SAMPLE_HAS_REGISTERS | SAMPLE_USER_REGISTERS;
	sample->resume_ip = cursor.ip;
	memcpy(sample->general, cursor.general, sizeof(cursor.general));
	sample->general[CONTROL_LINK_REGISTER] = cursor.lr;
	return true;
}
