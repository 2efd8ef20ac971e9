/* SPDX-License-Identifier: MIT */
/*
 * The system registers cost less with an exit than after it, but most exits need none. A driver
 * makes its accesses in the same order each time, so the last exit tells whether the next will.
 */
#ifndef KVM_EXIT_ORDER_H
#define KVM_EXIT_ORDER_H

#include <linux/kvm.h>
#include <stdbool.h>

#define EXIT_KINDS 255

struct exit_order {
	bool next_needs_sregs[EXIT_KINDS];
	unsigned int last; /* the last exit's kind */
	bool expects_sregs; /* with this run's exit */
	bool asks_for_sregs; /* and the VMM does not */
};

void exit_order_before_run(struct exit_order *order, struct kvm_run *run);
void exit_order_after_run(struct exit_order *order, struct kvm_run *run);

/* After the front end has been offered the exit. */
void exit_order_learn(struct exit_order *order, const struct kvm_run *run, bool needed_sregs);

#endif
