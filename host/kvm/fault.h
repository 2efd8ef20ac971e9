/* SPDX-License-Identifier: MIT */
/* A #GP that the vCPU has just taken: what caused it, and how to take it back. */
#ifndef KVM_FAULT_H
#define KVM_FAULT_H

#include "kvm/guest.h"

/* The vCPU as it was before the fault. */
struct fault {
	struct kvm_regs regs;
	struct kvm_segment cs, ss;
	unsigned int ring;
	uint64_t next_rip; /* for FAULT_RDPMC */
};

enum fault_cause {
	FAULT_OTHER,
	FAULT_RDPMC,
	FAULT_UNREADABLE, /* the instruction is no longer mapped, or was never in memory */
};

/* The vCPU is at the first instruction of @gate's handler, with @regs. */
enum fault_cause fault_examine(const struct guest *guest, const struct gate *gate,
			       const struct kvm_regs *regs, struct fault *fault);

/* Returns from the fault without an IRET, which would unblock NMIs. */
void fault_undo(struct guest *guest, struct fault *fault);

#endif
