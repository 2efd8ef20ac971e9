// SPDX-License-Identifier: MIT
#include "kvm/exit-order.h"

#define SELECT_ENABLE (1u << 22)

enum {
	KIND_OTHER,
	KIND_KICK,
	KIND_DEBUG,
	FIRST_MSR_KIND
};

/* The write that starts counters is followed by other things than the one that stops them. */
static unsigned int way_of_access(const struct kvm_run *run)
{
	if (run->exit_reason == KVM_EXIT_X86_RDMSR)
		return 0;
	if (!run->msr.data)
		return 1;
	return run->msr.data & SELECT_ENABLE ? 2 : 3;
}

static unsigned int kind_of(const struct kvm_run *run)
{
	switch (run->exit_reason) {
	case KVM_EXIT_INTR:
		return KIND_KICK;
	case KVM_EXIT_DEBUG:
		return KIND_DEBUG;
	case KVM_EXIT_X86_RDMSR:
	case KVM_EXIT_X86_WRMSR:
		return FIRST_MSR_KIND +
		       (4 * run->msr.index + way_of_access(run)) % (EXIT_KINDS - FIRST_MSR_KIND);
	default:
		return KIND_OTHER;
	}
}

void exit_order_before_run(struct exit_order *order, struct kvm_run *run)
{
	order->expects_sregs = order->next_needs_sregs[order->last];
	order->asks_for_sregs = order->expects_sregs && !(run->kvm_valid_regs & KVM_SYNC_X86_SREGS);
	if (order->asks_for_sregs)
		run->kvm_valid_regs |= KVM_SYNC_X86_SREGS;
}

void exit_order_after_run(struct exit_order *order, struct kvm_run *run)
{
	if (order->asks_for_sregs)
		run->kvm_valid_regs &= ~KVM_SYNC_X86_SREGS;
	if (run->exit_reason == KVM_EXIT_INTR)
		exit_order_learn(order, run, false);
}

void exit_order_learn(struct exit_order *order, const struct kvm_run *run, bool needed_sregs)
{
	order->next_needs_sregs[order->last] = needed_sregs;
	order->last = kind_of(run);
}
