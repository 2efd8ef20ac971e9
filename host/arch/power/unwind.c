// SPDX-License-Identifier: MIT
#include <string.h>

#include "arch/power/frame.h"
#include "arch/power/layout.h"
#include "arch/power/unwind.h"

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

bool power_unwind(const struct view *view, struct kernel_chain *chain)
{
	struct saved cursor = { .ip = view->ip, .lr = view->general[LINK_REGISTER] };
	bool interrupted = true;

	memcpy(cursor.general, view->general, sizeof(cursor.general));
	chain_add(chain, cursor.ip);
	/* At the very start and end of an interrupt, the stack is still user mode's. */
	if (!is_kernel_address(cursor.general[STACK_POINTER])) {
		bool after_scv = (view_int(view, cursor.lr - 4) & SCV_MASK) == SCV;

		cursor.ip = after_scv ? cursor.lr : power_view(view)->srr0;
		cursor.msr = MSR_PROBLEM_STATE;
		if (is_kernel_address(cursor.ip))
			return true;
	} else if (cursor.ip - POWER_KERNEL_BASE < VECTORS_END) {
		cursor.ip = power_view(view)->srr0;
		chain_add(chain, cursor.ip);
	}
	for (int steps = 0; !(cursor.msr & MSR_PROBLEM_STATE); steps++) {
		if (steps == MAX_STEPS || !step(view, &cursor, &interrupted))
			return true;
		if (!(cursor.msr & MSR_PROBLEM_STATE))
			chain_add(chain, cursor.ip);
	}
	chain->reached_user = true;
	chain->user_ip = cursor.ip;
	memcpy(chain->user_general, cursor.general, sizeof(cursor.general));
	chain->user_general[LINK_REGISTER] = cursor.lr;
	return true;
}
