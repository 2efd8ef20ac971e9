/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What QEMU's execution loop calls, on the vCPU's thread. */
#ifndef VPMU_QEMU_TCG_EXEC_H
#define VPMU_QEMU_TCG_EXEC_H

#include "exec/translation-block.h"

void tcg_vpmu_enter(CPUState *cpu);
void tcg_vpmu_leave(CPUState *cpu, int reason);

/* From any thread, while no vCPU runs: the log points into the code buffer. */
void tcg_vpmu_before_flush(CPUState *cpu);

/* When neg.vpmu_attention is set, before the loop looks for interrupts. */
void tcg_vpmu_between_blocks(CPUState *cpu);

/* @tb left before its first instruction. Returns whether one of our budgets was the reason. */
bool tcg_vpmu_over_budget(CPUState *cpu, const TranslationBlock *tb);

#endif
