/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the patches to accel/tcg and to a target's translator call. */
#ifndef VPMU_TCG_HOOKS_H
#define VPMU_TCG_HOOKS_H

#include "exec/translation-block.h"
#include "exec/translator.h"
#include "tcg/tcg.h"

/* The execution loop, on the vCPU's thread. */
void tcg_vpmu_enter(CPUState *cpu);
void tcg_vpmu_leave(CPUState *cpu, int reason);
void tcg_vpmu_attend(CPUState *cpu);

/* @tb left before its first instruction. Returns whether one of our budgets was the reason. */
bool tcg_vpmu_refused(CPUState *cpu, const TranslationBlock *tb);

/* Takes back the part of @tb's charge that belongs to instructions which did not retire. */
static inline void tcg_vpmu_refund(CPUState *cpu, const TranslationBlock *tb, uint64_t charge)
{
	cpu->neg.vpmu_words[tb->vpmu_place] -= charge;
}

/* Before an interrupt is delivered, and after any return from one, with the stack pointer. */
void tcg_vpmu_enter_handler(CPUState *cpu, uint64_t sp);
void tcg_vpmu_returned(CPUState *cpu, uint64_t sp);

/* A block in translation. The functions on it do nothing unless it is @counting. */
typedef struct VPMUBlock {
	DisasContextBase *db;
	bool present; /* the CPU has a PMU, which may be idle */
	bool counting;
	bool branch_kinds;
	bool memory;
	bool floating;
	uint8_t probe; /* at its first instruction: the number plus 1 */

	/* What the latest instruction adds as it runs, and not at the head of the block. */
	int branch; /* an enum vpmu_event, or -1 */
	struct {
		uint8_t event, count;
	} operations[4]; /* a load, a store, and floating-point arithmetic by kind and in all */
	unsigned int operation_count;
	uint64_t iteration_charge;
	uint64_t completion_charge;
} VPMUBlock;

void tcg_vpmu_begin_block(VPMUBlock *block, DisasContextBase *db, CPUState *cpu);

/* The current instruction raises an exception whenever it runs. */
void tcg_vpmu_cancel_insn(VPMUBlock *block);

/* Past the last point where an instruction can fault, and before it leaves the block. */
void tcg_vpmu_gen_branch(VPMUBlock *block);
void tcg_vpmu_gen_conditional(VPMUBlock *block, bool taken);

/* A repeated instruction: after each iteration, before the next one, and on completion. */
void tcg_vpmu_gen_iteration(VPMUBlock *block);
void tcg_vpmu_gen_break(VPMUBlock *block, TCGLabel *reenter);
void tcg_vpmu_gen_repeat_end(VPMUBlock *block);

/* After the last instruction, and before the exit that the translator adds to it. */
void tcg_vpmu_gen_end_block(VPMUBlock *block);

#endif
