/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What QEMU's execution loop calls, on the vCPU's thread. */
#ifndef VPMU_QEMU_TCG_EXEC_H
#define VPMU_QEMU_TCG_EXEC_H

#include "exec/translation-block.h"

/* For the first CPU, before the target makes its own. */
void tcg_vpmu_init_globals(const CPUState *cpu);

void tcg_vpmu_enter(CPUState *cpu);
void tcg_vpmu_leave(CPUState *cpu, int reason);

/* From any thread, while no vCPU runs: the log points into the code buffer. */
void tcg_vpmu_before_flush(CPUState *cpu);

/* When neg.vpmu_attention is set, before the loop looks for interrupts. */
void tcg_vpmu_between_blocks(CPUState *cpu);

/* The rest are for a @tb with CF_VPMU_MASK. This is before C code lets it run. */
void tcg_vpmu_before_block(CPUState *cpu, const TranslationBlock *tb);

/* It left before its first instruction. */
void tcg_vpmu_turned_away(CPUState *cpu, const TranslationBlock *tb);

/* Then, unless it was asked to leave. Returns whether one of our budgets was the reason. */
bool tcg_vpmu_over_budget(CPUState *cpu, const TranslationBlock *tb);

#endif
