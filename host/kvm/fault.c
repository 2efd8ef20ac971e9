// SPDX-License-Identifier: MIT
/* Reads a #GP's frame and instruction. It accepts only what an IRET would. */
#include <string.h>

#include "kvm/fault.h"

#define SELECTOR_RING 0x3u
#define TYPE_WRITABLE 0x2u
#define TYPE_CONFORMING 0x4u
#define TYPE_CODE 0x8u
#define MAX_INSTRUCTION_BYTES 15

enum {
	ERROR_CODE,
	RIP,
	CS,
	RFLAGS,
	RSP,
	SS,
	FRAME_WORDS
};

static bool read_word(const struct guest *guest, const struct kvm_regs *regs, unsigned int index,
		      uint64_t *word)
{
	const struct kvm_segment *ss = &guest->sregs.ss;

	*word = 0;
	if (guest_in_long_mode(guest))
		return guest_read(guest, regs->rsp + index * sizeof(uint64_t), word,
				  sizeof(uint64_t));
	return ss->db && guest_read(guest, ss->base + regs->rsp + index * sizeof(uint32_t), word,
				    sizeof(uint32_t));
}

static bool read_frame(const struct guest *guest, const struct kvm_regs *regs,
		       uint64_t frame[FRAME_WORDS])
{
	for (unsigned int i = 0; i < FRAME_WORDS; i++) {
		/* Outside long mode, the old stack is pushed only if the CPU left it. */
		if (i == RSP && !guest_in_long_mode(guest) && !(frame[CS] & SELECTOR_RING)) {
			frame[RSP] = (uint32_t)(regs->rsp + RSP * sizeof(uint32_t));
			frame[SS] = guest->sregs.ss.selector;
			break;
		}
		if (!read_word(guest, regs, i, &frame[i]))
			return false;
	}
	return true;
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

/* LOCK is not among them: it would have raised #UD. */
static bool is_prefix(uint8_t byte, bool code64)
{
	static const uint8_t legacy[] = {
		0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3
	};

	return memchr(legacy, byte, sizeof(legacy)) || (code64 && (byte & 0xf0) == 0x40);
}

/* Byte by byte, since the instruction may end where its page does. */
static enum fault_cause decode(const struct guest *guest, struct fault *fault)
{
	const struct kvm_segment *cs = &fault->cs;
	bool escaped = false;

	for (unsigned int length = 0; length < MAX_INSTRUCTION_BYTES; length++) {
		uint64_t offset = fault->regs.rip + length;
		uint8_t byte;

		if (cs->l ? !guest_is_canonical(guest, offset) : offset > cs->limit)
			break;
		if (!guest_read(guest, cs->l ? offset : (uint32_t)(cs->base + offset), &byte, 1))
			return FAULT_UNREADABLE;
		if (escaped) {
			fault->next_rip = cs->l ? offset + 1 : (uint32_t)(offset + 1);
			return byte == 0x33 ? FAULT_RDPMC : FAULT_OTHER;
		}
		escaped = byte == 0x0f;
		if (!escaped && !is_prefix(byte, cs->l))
			break;
	}
	return FAULT_OTHER;
}

enum fault_cause fault_examine(const struct guest *guest, const struct gate *gate,
			       const struct kvm_regs *regs, struct fault *fault)
{
	const struct kvm_sregs *sregs = &guest->sregs;
	uint64_t frame[FRAME_WORDS];

	/*
	 * A breakpoint comes before the page's permissions are checked, so user code can reach
	 * it with a jump and a frame of its own making.
	 */
	if (sregs->ss.dpl || sregs->cs.selector != (gate->selector & ~SELECTOR_RING))
		return FAULT_OTHER;
	if (!read_frame(guest, regs, frame) || (uint32_t)frame[ERROR_CODE] ||
	    (frame[RFLAGS] & X86_EFLAGS_VM) || frame[RFLAGS] >= X86_EFLAGS_ID << 1)
		return FAULT_OTHER;

	*fault = (struct fault){ .regs = *regs, .ring = frame[CS] & SELECTOR_RING };
	fault->regs.rip = frame[RIP];
	fault->regs.rsp = frame[RSP];
	fault->regs.rflags = frame[RFLAGS];
	if (!find_code_segment(guest, frame[CS], fault) ||
	    !find_stack_segment(guest, frame[SS], fault))
		return FAULT_OTHER;
	return decode(guest, fault);
}

void fault_undo(struct guest *guest, struct fault *fault)
{
	struct kvm_sregs *sregs = &guest->sregs;

	if (fault->cs.selector != sregs->cs.selector) {
		sregs->cs = fault->cs;
		sregs->ss = fault->ss;
		/* Or KVM would queue that interrupt once more. */
		memset(sregs->interrupt_bitmap, 0, sizeof(sregs->interrupt_bitmap));
		guest_ioctl(guest, KVM_SET_SREGS, sregs);
	}
	guest_ioctl(guest, KVM_SET_REGS, &fault->regs);
}
