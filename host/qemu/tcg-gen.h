/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between the code that counts in a block, and the code that logs for the models. */
#ifndef VPMU_TCG_GEN_H
#define VPMU_TCG_GEN_H

#include "tcg-count.h"

/* From tcg_env to a member of CPUState. */
#define CPU_OFFSET(member) \
	((ptrdiff_t)offsetof(ArchCPU, parent_obj.member) - (ptrdiff_t)offsetof(ArchCPU, env))

#define LEVEL_LOGS (LEVEL_MODELS | LEVEL_PRECISE)

/* These two need one of LEVEL_LOGS. */
void log_begin_block(VPMUBlock *block, const VPMUCounting *c, TCGv_i64 pc, vaddr segment);
void log_begin_insn(VPMUBlock *block, vaddr pc, size_t length, const struct vpmu_cost *cost);

void log_branch(VPMUBlock *block, enum vpmu_event kind);

/* On each way out of the block, after whatever may be logged. */
void log_before_exit(VPMUBlock *block);

/* Emits what must come before the first instruction. */
void log_enter_block(const VPMUBlock *block);

#endif
