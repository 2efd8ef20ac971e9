// SPDX-License-Identifier: MIT
/* Keeps the breakpoints in place, and sorts out the debug exits that they bring. */
#include <asm/debugreg.h>
#include <string.h>

#include "kvm/fault.h"
#include "kvm/trap.h"

#define DR7_ALWAYS_SET 0x400u
#define DR6_CAUSES (DR_STEP | DR_SWITCH)

/* Enough for another vCPU to finish the TLB shoot-down of a page that it is taking away. */
#define MAX_RETRIES 10000

static void load_breakpoints(struct trap *trap, uint32_t extra_control)
{
	struct kvm_guest_debug debug = { .control = extra_control };

	if (trap->handler_count)
		debug.control |= KVM_GUESTDBG_ENABLE | KVM_GUESTDBG_USE_HW_BP;
	if (trap->stepping)
		debug.control |= KVM_GUESTDBG_SINGLESTEP | KVM_GUESTDBG_BLOCKIRQ;
	debug.arch.debugreg[DR_CONTROL] = DR7_ALWAYS_SET;
	for (unsigned int i = 0; i < trap->handler_count && !trap->stepping; i++) {
		debug.arch.debugreg[i] = trap->handlers[i];
		debug.arch.debugreg[DR_CONTROL] |= DR_GLOBAL_ENABLE << (i * DR_ENABLE_SIZE);
	}
	guest_ioctl(trap->guest, KVM_SET_GUEST_DEBUG, &debug);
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

static void watch_handler(struct trap *trap, uint64_t handler)
{
	if (trap->handler_count && trap->handlers[0] == handler)
		return;
	forget_handler(trap, handler);
	memmove(trap->handlers + 1, trap->handlers, sizeof(trap->handlers) - sizeof(handler));
	trap->handlers[0] = handler;
	if (trap->handler_count < BREAKPOINTS)
		trap->handler_count++;
	load_breakpoints(trap, 0);
}

void trap_follow_idt(struct trap *trap)
{
	struct gate gate;

	if (guest_fetch(trap->guest) && guest_gp_gate(trap->guest, &gate))
		watch_handler(trap, gate.handler);
}

void trap_remove(struct trap *trap)
{
	trap->handler_count = 0;
	trap->stepping = false;
	load_breakpoints(trap, 0);
}

static void inject_debug_exception(struct trap *trap, uint64_t causes)
{
	struct kvm_debugregs regs;

	if (!guest_ioctl(trap->guest, KVM_GET_DEBUGREGS, &regs))
		return;
	regs.dr6 = (regs.dr6 & ~(uint64_t)DR_TRAP_BITS) | causes;
	if (guest_ioctl(trap->guest, KVM_SET_DEBUGREGS, &regs))
		load_breakpoints(trap, KVM_GUESTDBG_INJECT_DB);
}

/* On AMD's CPUs, KVM single-steps the guest to find a moment for an NMI, and reports that too. */
static bool stepped_for_nmi(struct trap *trap, const struct kvm_regs *regs)
{
	struct kvm_vcpu_events events;

	return !(regs->rflags & X86_EFLAGS_TF) &&
	       guest_ioctl(trap->guest, KVM_GET_VCPU_EVENTS, &events) && events.nmi.pending;
}

/* Lets the handler's first instruction run. */
static void pass_on(struct trap *trap, struct kvm_regs *regs)
{
	/* KVM's instruction emulator ignores the flag, and has stopped here again. */
	if (regs->rflags & X86_EFLAGS_RF) {
		trap->stepping = true;
		load_breakpoints(trap, 0);
		return;
	}
	regs->rflags |= X86_EFLAGS_RF;
	guest_ioctl(trap->guest, KVM_SET_REGS, regs);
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
	regs->rip = fault->next_rip;
	regs->rflags &= ~X86_EFLAGS_RF;
	fault_undo(trap->guest, fault);
	if (regs->rflags & X86_EFLAGS_TF)
		inject_debug_exception(trap, DR_STEP);
	return true;
}

static void handle_fault(struct trap *trap, const struct gate *gate, struct kvm_regs *regs)
{
	struct fault fault;
	enum fault_cause cause = fault_examine(trap->guest, gate, regs, &fault);

	/* Run again, it takes the page fault that brings its page back. */
	if (cause == FAULT_UNREADABLE && trap->retries++ < MAX_RETRIES) {
		fault_undo(trap->guest, &fault);
		return;
	}
	if (cause != FAULT_UNREADABLE)
		trap->retries = 0;
	if (cause != FAULT_RDPMC || !complete_rdpmc(trap, &fault))
		pass_on(trap, regs);
}

static void handle_breakpoint(struct trap *trap, uint64_t address, struct kvm_regs *regs)
{
	struct gate gate;

	if (!guest_fetch(trap->guest))
		return;
	if (!guest_gp_gate(trap->guest, &gate)) {
		pass_on(trap, regs);
	} else if (gate.handler == address) {
		handle_fault(trap, &gate, regs);
	} else {
		/* What was a handler once is other code now. */
		watch_handler(trap, gate.handler);
		forget_handler(trap, address);
		load_breakpoints(trap, 0);
	}
}

void trap_handle_exit(struct trap *trap)
{
	const struct kvm_debug_exit_arch *debug = &trap->guest->config.run->debug.arch;
	struct kvm_regs regs;

	if (trap->stepping) {
		trap->stepping = false;
		load_breakpoints(trap, 0);
		return;
	}
	if (!guest_ioctl(trap->guest, KVM_GET_REGS, &regs))
		return;
	if ((debug->dr6 & DR_TRAP_BITS) && !(debug->dr6 & DR6_CAUSES))
		handle_breakpoint(trap, debug->pc, &regs);
	else if (!(debug->dr6 & DR_STEP) || !stepped_for_nmi(trap, &regs))
		inject_debug_exception(trap, debug->dr6 & DR6_CAUSES);
}
