/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The delivery of interrupts and exceptions. */
#ifndef VPMU_QEMU_PPC_INTERRUPTS_H
#define VPMU_QEMU_PPC_INTERRUPTS_H

/* Returns @retaddr if the exception's instruction does not retire, and must be unwound; else 0. */
uintptr_t ppc_vpmu_unwind_from(CPUPPCState *env, uint32_t exception, uintptr_t retaddr);

/* Before the exception in exception_index is delivered, on a CPU that counts. */
void ppc_vpmu_before_exception(PowerPCCPU *cpu);

/* Before a PPC_INTERRUPT_* is delivered. */
void ppc_vpmu_before_interrupt(CPUPPCState *env, int interrupt);

/* For the target's descriptor. */
bool ppc_interrupt_due(CPUState *cpu);

#endif
