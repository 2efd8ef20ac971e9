/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a vCPU is in an interrupt handler, for those who count handlers apart from tasks. */
#ifndef VPMU_QEMU_TCG_IRQ_CONTEXT_H
#define VPMU_QEMU_TCG_IRQ_CONTEXT_H

/* Before an interrupt is delivered, and after any return from one, with the stack pointer. */
void tcg_vpmu_enter_handler(CPUState *cpu, uint64_t sp);
void tcg_vpmu_returned(CPUState *cpu, uint64_t sp);

/* Takes effect from the next block. */
void irq_context_set(CPUState *cpu, bool in_handler);

#endif
