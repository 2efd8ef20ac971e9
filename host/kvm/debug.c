// SPDX-License-Identifier: MIT
#include <asm/debugreg.h>

#include "kvm/debug.h"
#include "kvm/instruction.h"

#define DR6_WRITABLE 0xe00fu
#define DR6_ALWAYS_SET 0xffff0ff0u
#define DR7_WRITABLE 0xffff23ffu

/* A delivery ends the shadow of an STI. VMX refuses to enter a guest that has both it and TF. */
static void end_interrupt_shadow(struct guest *guest)
{
	struct kvm_vcpu_events events;

	if (!(guest_regs(guest)->rflags & X86_EFLAGS_TF) ||
	    !guest_ioctl(guest, KVM_GET_VCPU_EVENTS, &events) || !events.interrupt.shadow)
		return;
	events.interrupt.shadow = 0;
	events.flags = KVM_VCPUEVENT_VALID_SHADOW;
	guest_ioctl(guest, KVM_SET_VCPU_EVENTS, &events);
}

void debug_raise(struct breakpoints *breakpoints, uint64_t causes)
{
	struct kvm_debugregs *guests = &breakpoints->guests;
	uint64_t standing;

	if (!breakpoints_fetch(breakpoints))
		return;
	/* An INIT may have taken the breakpoint away. */
	standing = causes & (enabled_in(guests->dr7) | ~(uint64_t)DR_TRAP_BITS);
	if (causes && !standing) {
		breakpoints_load(breakpoints, 0);
		return;
	}
	guests->dr6 = (guests->dr6 & ~(uint64_t)DR_TRAP_BITS) | standing;
	guests->dr7 &= ~(uint64_t)DR7_GENERAL_DETECT;
	end_interrupt_shadow(breakpoints->guest);
	breakpoints_store(breakpoints, KVM_GUESTDBG_INJECT_DB);
}

static struct kvm_regs *advance(const struct guest *guest, uint64_t next_rip)
{
	struct kvm_regs *regs = guest_change_regs(guest);

	regs->rip = next_rip;
	regs->rflags &= ~X86_EFLAGS_RF;
	return regs;
}

void debug_retire(struct breakpoints *breakpoints, uint64_t next_rip)
{
	if (advance(breakpoints->guest, next_rip)->rflags & X86_EFLAGS_TF)
		debug_raise(breakpoints, DR_STEP);
}

static void raise_general_protection(struct guest *guest)
{
	struct kvm_vcpu_events events;

	guest_change_regs(guest)->rflags |= X86_EFLAGS_RF;
	guest_flush_regs(guest);
	if (!guest_ioctl(guest, KVM_GET_VCPU_EVENTS, &events))
		return;
	events.exception.injected = 1;
	events.exception.nr = VECTOR_GP;
	events.exception.has_error_code = guest->sregs.cr0 & X86_CR0_PE;
	events.exception.error_code = 0;
	events.interrupt.shadow = 0;
	events.flags = KVM_VCPUEVENT_VALID_SHADOW;
	guest_ioctl(guest, KVM_SET_VCPU_EVENTS, &events);
}

static struct kvm_segment code_segment(const struct guest *guest)
{
	struct kvm_segment cs = guest->sregs.cs;

	cs.l = cs.l && guest_in_long_mode(guest);
	return cs;
}

static __u64 *general_register(struct kvm_regs *r, unsigned int number)
{
	__u64 *const by_encoding[] = { &r->rax, &r->rcx, &r->rdx, &r->rbx, &r->rsp, &r->rbp,
				       &r->rsi, &r->rdi, &r->r8,  &r->r9,  &r->r10, &r->r11,
				       &r->r12, &r->r13, &r->r14, &r->r15 };

	return by_encoding[number];
}

/* DR4 and DR5 get this far only as other names for DR6 and DR7. */
static __u64 *debug_register(struct kvm_debugregs *guests, unsigned int number)
{
	if (number < BREAKPOINTS)
		return &guests->db[number];
	return number % 2 ? &guests->dr7 : &guests->dr6;
}

/* Returns false for a #GP. */
static bool write_debug_register(struct breakpoints *breakpoints, unsigned int number,
				 uint64_t value)
{
	struct kvm_debugregs *guests = &breakpoints->guests;
	__u64 *written = debug_register(guests, number);

	if (number >= BREAKPOINTS && value > UINT32_MAX)
		return false;
	if (written == &guests->dr6)
		value = (value & DR6_WRITABLE) | DR6_ALWAYS_SET;
	if (written == &guests->dr7)
		value = (value & DR7_WRITABLE) | DR7_ALWAYS_SET;
	*written = value;
	breakpoints_store(breakpoints, 0);
	return true;
}

static bool carry_out(struct breakpoints *breakpoints, const struct instruction *move, bool code64)
{
	__u64 *general =
		general_register(guest_change_regs(breakpoints->guest), move->general_register);
	uint64_t width = code64 ? UINT64_MAX : UINT32_MAX;

	if (move->operation == OPERATION_MOVE_TO_DEBUG)
		return write_debug_register(breakpoints, move->debug_register, *general & width);
	*general = *debug_register(&breakpoints->guests, move->debug_register) & width;
	return true;
}

bool debug_move(struct breakpoints *breakpoints)
{
	struct guest *guest = breakpoints->guest;
	struct instruction move;
	struct kvm_segment cs;

	if (!guest_fetch(guest) || !breakpoints_fetch(breakpoints))
		return false;
	cs = code_segment(guest);
	move = instruction_at(guest, &cs, guest_regs(guest)->rip);
	/* Another vCPU has changed it or taken it away, so it runs again. */
	if (move.operation != OPERATION_MOVE_TO_DEBUG &&
	    move.operation != OPERATION_MOVE_FROM_DEBUG)
		return false;

	if (!guest->sregs.ss.dpl && (breakpoints->guests.dr7 & DR7_GENERAL_DETECT)) {
		debug_raise(breakpoints, DR6_GENERAL_DETECT);
		return false;
	}
	if (guest->sregs.ss.dpl || !carry_out(breakpoints, &move, cs.l)) {
		raise_general_protection(guest);
		return false;
	}
	debug_retire(breakpoints, move.next_rip);
	return true;
}

void debug_finish_int1(struct breakpoints *breakpoints)
{
	struct guest *guest = breakpoints->guest;
	struct instruction instruction;
	struct kvm_segment cs;

	if (!guest_fetch(guest))
		return;
	cs = code_segment(guest);
	instruction = instruction_at(guest, &cs, guest_regs(guest)->rip);
	if (instruction.operation != OPERATION_INT1)
		return;
	advance(guest, instruction.next_rip);
	debug_raise(breakpoints, 0);
}
