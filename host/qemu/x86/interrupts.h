/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The delivery of interrupts and exceptions under TCG, which no block counts or logs. */
#ifndef VPMU_QEMU_X86_INTERRUPTS_H
#define VPMU_QEMU_X86_INTERRUPTS_H

typedef struct X86Interrupted {
	uint64_t ip;
	unsigned int mode;
} X86Interrupted;

X86Interrupted x86_vpmu_before_interrupt(X86CPU *cpu);
/* @is_int is for an instruction such as INT, which retires only now. */
void x86_vpmu_after_interrupt(X86CPU *cpu, X86Interrupted interrupted, bool is_int);

/* Once VMRUN has loaded the guest, and before it injects anything. */
void x86_vpmu_after_vmrun(X86CPU *cpu);

/* For the target's descriptor. */
bool x86_interrupt_due(CPUState *cpu);

#endif
