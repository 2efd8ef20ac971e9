// SPDX-License-Identifier: MIT
/* Keeps the breakpoints in place, and sorts out the debug exits that they bring. */
#include <asm/debugreg.h>
#include <string.h>

#include "kvm/debug.h"
#include "kvm/fault.h"
#include "kvm/trap.h"

/* Enough for another vCPU to finish the TLB shoot-down of a page that it is taking away. */
#define MAX_RETRIES 10000

static void place_breakpoints(struct trap *trap)
{
	uint64_t wanted[BREAKPOINTS + 1] = { 0 };
	unsigned int count = 0;

	for (unsigned int i = 0; i < trap->handler_count; i++) {
		wanted[count++] = trap->handlers[i];
		if (!i && trap->debug_handler)
			wanted[count++] = trap->debug_handler;
	}
	breakpoints_want(&trap->breakpoints, wanted, count);
}

static void forget_handler(struct trap *trap, uint64_t handler)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < trap->handler_count; i++) {
		if (trap->handlers[i] != handler)
			trap->handlers[kept++] = trap->handlers[i];
	}
	trap->handler_count = kept;
}

static bool watch_handler(struct trap *trap, uint64_t handler)
{
	if (trap->handler_count && trap->handlers[0] == handler)
		return false;
	forget_handler(trap, handler);
	memmove(trap->handlers + 1, trap->handlers, sizeof(trap->handlers) - sizeof(handler));
	trap->handlers[0] = handler;
	if (trap->handler_count < BREAKPOINTS)
		trap->handler_count++;
	return true;
}

/* An INT1 that we do not see clears our general detect bit, so we stop at its handler. */
static bool watch_debug_handler(struct trap *trap)
{
	uint64_t before = trap->debug_handler;
	struct gate gate;

	if (trap->int1_way == INT1_DOES_NOT_EXIT)
		trap->debug_handler = guest_gate(trap->guest, VECTOR_DB, &gate) ? gate.handler : 0;
	return trap->debug_handler != before;
}

static void follow_idt(struct trap *trap, bool thoroughly)
{
	struct gate gate;
	bool news;

	if (!guest_fetch(trap->guest) || !guest_gate(trap->guest, VECTOR_GP, &gate))
		return;
	news = watch_handler(trap, gate.handler);
	if (news || thoroughly)
		news |= watch_debug_handler(trap);
	if (news)
		place_breakpoints(trap);
}

void trap_follow_idt(struct trap *trap)
{
	follow_idt(trap, !trap->debug_handler);
}

void trap_review(struct trap *trap)
{
	trap->guest->idt_page.known = false;
	if (trap->handler_count && !trap->breakpoints.stepping &&
	    breakpoints_fetch(&trap->breakpoints))
		breakpoints_load(&trap->breakpoints, 0);
	follow_idt(trap, true);
}

void trap_remove(struct trap *trap)
{
	trap->handler_count = 0;
	trap->debug_handler = 0;
	place_breakpoints(trap);
}

/* On AMD's CPUs, KVM single-steps the guest to find a moment for an NMI, and reports that too. */
static bool stepped_for_nmi(struct trap *trap)
{
	struct kvm_vcpu_events events;

	return !(guest_regs(trap->guest)->rflags & X86_EFLAGS_TF) &&
	       guest_ioctl(trap->guest, KVM_GET_VCPU_EVENTS, &events) && events.nmi.pending;
}

static void begin_step(struct trap *trap)
{
	trap->steps_itself = guest_regs(trap->guest)->rflags & X86_EFLAGS_TF;
	trap->breakpoints.stepping = true;
	breakpoints_load(&trap->breakpoints, 0);
}

/* KVM takes the guest's TF away with its own. Returns DR6 as it would have been without ours. */
static uint64_t end_step(struct trap *trap, uint64_t dr6)
{
	dr6 &= trap->breakpoints.guests_on_data | DR6_GENERAL_DETECT |
	       (trap->steps_itself ? DR_STEP : 0);
	trap->breakpoints.stepping = false;
	breakpoints_load(&trap->breakpoints, 0);
	if (trap->steps_itself)
		guest_change_regs(trap->guest)->rflags |= X86_EFLAGS_TF;
	return dr6;
}

void trap_abandon_step(struct trap *trap)
{
	if (trap->breakpoints.stepping)
		end_step(trap, 0);
}

static bool complete_rdpmc(struct trap *trap, struct fault *fault)
{
	struct kvm_regs *regs = &fault->regs;
	uint64_t value;

	if (fault->ring && !(trap->guest->sregs.cr4 & X86_CR4_PCE))
		return false;
	if (!trap->rdpmc(trap->opaque, (uint32_t)regs->rcx, fault->ring, &value))
		return false;
	regs->rax = (uint32_t)value;
	regs->rdx = value >> 32;
	fault_undo(trap->guest, fault);
	debug_retire(&trap->breakpoints, fault->instruction.next_rip);
	trap->retired(trap->opaque, fault->ring);
	return true;
}

/* Returns whether the vCPU has been taken out of the handler. */
static bool handle_fault(struct trap *trap, const struct gate *gate)
{
	struct fault fault;
	enum operation operation = fault_examine(trap->guest, gate, &fault) ?
					   fault.instruction.operation :
					   OPERATION_OTHER;

	/* Run again, it takes the page fault that brings its page back. */
	if (operation == OPERATION_UNREADABLE && trap->retries++ < MAX_RETRIES) {
		fault_undo(trap->guest, &fault);
		return true;
	}
	if (operation != OPERATION_UNREADABLE)
		trap->retries = 0;
	return operation == OPERATION_RDPMC && complete_rdpmc(trap, &fault);
}

/* Returns whether the vCPU is no longer before a breakpoint of ours. */
static bool handle_our_breakpoint(struct trap *trap, uint64_t address)
{
	struct gate gate;

	if (!guest_fetch(trap->guest) || !guest_gate(trap->guest, VECTOR_GP, &gate))
		return false;
	if (gate.handler == address)
		return handle_fault(trap, &gate);
	if (address == trap->debug_handler)
		return false;
	/* What was a handler once is other code now. */
	watch_handler(trap, gate.handler);
	forget_handler(trap, address);
	place_breakpoints(trap);
	return true;
}

static void handle_breakpoints_on_code(struct trap *trap, const struct kvm_debug_exit_arch *debug)
{
	uint64_t guests = debug->dr6 & trap->breakpoints.guests_on_code;

	if ((debug->dr6 & trap->breakpoints.ours) && handle_our_breakpoint(trap, debug->pc))
		return;
	/* KVM's instruction emulator ignores the flag, and has stopped here again. */
	if (guest_regs(trap->guest)->rflags & X86_EFLAGS_RF)
		begin_step(trap);
	else if (guests)
		debug_raise(&trap->breakpoints, guests);
	else
		guest_change_regs(trap->guest)->rflags |= X86_EFLAGS_RF;
}

static void sort_out(struct trap *trap, const struct kvm_debug_exit_arch *debug)
{
	struct breakpoints *breakpoints = &trap->breakpoints;
	uint64_t traps = debug->dr6 & (breakpoints->guests_on_data | DR_STEP | DR_SWITCH);

	if (debug->dr6 & DR6_GENERAL_DETECT) {
		if (debug_move(breakpoints))
			trap->retired(trap->opaque, 0);
	} else if (traps) {
		/* A breakpoint on the next instruction stops the vCPU again by itself. */
		if ((traps & DR_STEP) && stepped_for_nmi(trap))
			traps &= ~(uint64_t)DR_STEP;
		if (traps)
			debug_raise(breakpoints, traps);
	} else if (debug->dr6 & (breakpoints->ours | breakpoints->guests_on_code)) {
		handle_breakpoints_on_code(trap, debug);
	} else if (trap->int1_way == INT1_EXITS_BEFORE) {
		debug_finish_int1(breakpoints);
	} else if (trap->int1_way == INT1_EXITS_AFTER) {
		debug_raise(breakpoints, 0);
	}
}

void trap_handle_exit(struct trap *trap)
{
	struct kvm_debug_exit_arch debug = trap->guest->config.run->debug.arch;

	if (trap->breakpoints.stepping) {
		debug.dr6 = end_step(trap, debug.dr6);
		if (!debug.dr6)
			return;
	} else if (trap->int1_way == INT1_DOES_NOT_EXIT && !(debug.dr7 & DR7_GENERAL_DETECT)) {
		/* On AMD's CPUs the exception clears that bit, even though it is intercepted. */
		breakpoints_load(&trap->breakpoints, 0);
	}
	sort_out(trap, &debug);
}
