/* SPDX-License-Identifier: MIT */
/* A #GP that the vCPU has just taken: what caused it, and how to take it back. */
#ifndef KVM_FAULT_H
#define KVM_FAULT_H

#include "kvm/instruction.h"

/* The vCPU as it was before the fault. */
struct fault {
	struct kvm_regs regs;
	struct kvm_segment cs, ss;
	unsigned int ring;
	struct instruction instruction;
};

/* The vCPU is at the first instruction of @gate's handler. Fails unless that is for a #GP(0). */
bool fault_examine(const struct guest *guest, const struct gate *gate, struct fault *fault);

/* Returns from the fault without an IRET, which would unblock NMIs. */
void fault_undo(struct guest *guest, const struct fault *fault);

#endif
