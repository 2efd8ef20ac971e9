// SPDX-License-Identifier: MIT
/* Reads a #GP's frame and instruction. It accepts only what an IRET would. */
#include <string.h>

#include "kvm/fault.h"

#define SELECTOR_RING 0x3u
#define TYPE_WRITABLE 0x2u
#define TYPE_CONFORMING 0x4u
#define TYPE_CODE 0x8u

enum {
	ERROR_CODE,
	RIP,
	CS,
	RFLAGS,
	RSP,
	SS,
	FRAME_WORDS
};

static bool read_narrow_frame(const struct guest *guest, const struct kvm_regs *regs,
			      uint64_t frame[FRAME_WORDS])
{
	const struct kvm_segment *ss = &guest->sregs.ss;
	uint32_t words[FRAME_WORDS] = { 0 };
	size_t size = guest_read_some(guest, ss->base + regs->rsp, words, sizeof(words));

	/* The old stack is pushed only if the CPU left it. */
	if (size >= RSP * sizeof(*words) && !(words[CS] & SELECTOR_RING)) {
		words[RSP] = (uint32_t)(regs->rsp + RSP * sizeof(*words));
		words[SS] = ss->selector;
		size = sizeof(words);
	}
	for (unsigned int i = 0; i < FRAME_WORDS; i++)
		frame[i] = words[i];
	return ss->db && size == sizeof(words);
}

static bool read_frame(const struct guest *guest, const struct kvm_regs *regs,
		       uint64_t frame[FRAME_WORDS])
{
	return guest_in_long_mode(guest) ?
		       guest_read(guest, regs->rsp, frame, FRAME_WORDS * sizeof(*frame)) :
		       read_narrow_frame(guest, regs, frame);
}

static bool find_code_segment(const struct guest *guest, uint16_t selector, struct fault *fault)
{
	struct kvm_segment *cs = &fault->cs;

	if (selector == guest->sregs.cs.selector) {
		*cs = guest->sregs.cs;
		return true;
	}
	if (!guest_segment(guest, selector, cs) || !(cs->type & TYPE_CODE) ||
	    (guest_in_long_mode(guest) && cs->l && cs->db))
		return false;
	cs->l = cs->l && guest_in_long_mode(guest);
	return cs->type & TYPE_CONFORMING ? cs->dpl <= fault->ring : cs->dpl == fault->ring;
}

static bool find_stack_segment(const struct guest *guest, uint16_t selector, struct fault *fault)
{
	struct kvm_segment *ss = &fault->ss;

	if (!fault->ring) {
		*ss = guest->sregs.ss;
		return true;
	}
	return (selector & SELECTOR_RING) == fault->ring && guest_segment(guest, selector, ss) &&
	       (ss->type & (TYPE_CODE | TYPE_WRITABLE)) == TYPE_WRITABLE && ss->dpl == fault->ring;
}

bool fault_examine(const struct guest *guest, const struct gate *gate, struct fault *fault)
{
	const struct kvm_regs *regs = guest_regs(guest);
	const struct kvm_sregs *sregs = &guest->sregs;
	uint64_t frame[FRAME_WORDS];

	/*
	 * A breakpoint comes before the page's permissions are checked, so user code can reach
	 * it with a jump and a frame of its own making.
	 */
	if (sregs->ss.dpl || sregs->cs.selector != (gate->selector & ~SELECTOR_RING))
		return false;
	if (!read_frame(guest, regs, frame) || (uint32_t)frame[ERROR_CODE] ||
	    (frame[RFLAGS] & X86_EFLAGS_VM) || frame[RFLAGS] >= X86_EFLAGS_ID << 1)
		return false;

	*fault = (struct fault){ .regs = *regs, .ring = frame[CS] & SELECTOR_RING };
	fault->regs.rip = frame[RIP];
	fault->regs.rsp = frame[RSP];
	fault->regs.rflags = frame[RFLAGS];
	if (!find_code_segment(guest, frame[CS], fault) ||
	    !find_stack_segment(guest, frame[SS], fault))
		return false;
	fault->instruction = instruction_at(guest, &fault->cs, fault->regs.rip);
	return true;
}

void fault_undo(struct guest *guest, const struct fault *fault)
{
	struct kvm_sregs *sregs = &guest->sregs;

	if (fault->cs.selector != sregs->cs.selector) {
		sregs->cs = fault->cs;
		sregs->ss = fault->ss;
		/* Or KVM would queue that interrupt once more. */
		memset(sregs->interrupt_bitmap, 0, sizeof(sregs->interrupt_bitmap));
		guest_ioctl(guest, KVM_SET_SREGS, sregs);
		guest->sregs_came_with_exit = false;
	}
	*guest_change_regs(guest) = fault->regs;
}
