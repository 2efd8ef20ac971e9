/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the patches to accel/tcg and to a target's translator call. */
#ifndef VPMU_TCG_HOOKS_H
#define VPMU_TCG_HOOKS_H

#include "exec/translation-block.h"
#include "exec/translator.h"
#include "tcg/tcg.h"

/* Once, after the target has made its own. */
void tcg_vpmu_init_globals(void);

/* The execution loop, on the vCPU's thread. */
void tcg_vpmu_enter(CPUState *cpu);
void tcg_vpmu_leave(CPUState *cpu, int reason);
void tcg_vpmu_attend(CPUState *cpu);

/* @tb left before its first instruction. Returns whether one of our budgets was the reason. */
bool tcg_vpmu_refused(CPUState *cpu, const TranslationBlock *tb);

/* Takes back the part of @tb's charge that belongs to instructions which did not retire. */
void tcg_vpmu_refund(CPUState *cpu, const TranslationBlock *tb, uint64_t refund);

/* Before user addresses come to mean those of another address space, which has this number. */
void tcg_vpmu_leave_space(CPUState *cpu, uint64_t next);

/* Before an interrupt is delivered, and after any return from one, with the stack pointer. */
void tcg_vpmu_enter_handler(CPUState *cpu, uint64_t sp);
void tcg_vpmu_returned(CPUState *cpu, uint64_t sp);

/* What a block in translation has logged for the models. */
typedef struct VPMUBlockLog {
	TCGv_i64 pc; /* the target's register */
	vaddr segment; /* that it is relative to */
	TCGv_i64 first_pc; /* the block's address as it runs, if that may vary; or else NULL */
	vaddr line_mask;

	vaddr insn_pc, fetched_line;
	uint8_t insn_length;
	uint8_t when_taken;
	bool direct;
	vaddr direct_target;
	TCGv_i64 computed_target; /* or NULL, if it is in the register */

	TCGOp *seen; /* the operations up to here have been searched for accesses */
	unsigned int entries;
	bool unwatched; /* something was logged since the models last looked */
} VPMUBlockLog;

/* A block in translation. The functions on it do nothing unless it is @counting. */
typedef struct VPMUBlock {
	DisasContextBase *db;
	bool present; /* the CPU has a PMU, which may be idle */
	bool counting;
	uint32_t level; /* 0 unless it is counting */
	uint8_t probe; /* at its first instruction: the number plus 1 */

	/* What the latest instruction adds as it runs, and not at the head of the block. */
	int branch; /* an enum vpmu_event, or -1 */
	struct {
		uint8_t event, count;
	} operations[3]; /* floating-point arithmetic, by kind and in all; extra loads */
	unsigned int operation_count;

	/* If it repeats. Each iteration then has those operations. */
	struct {
		uint64_t iteration_charge, completion_charge; /* to the main word */
		uint64_t memory_charge;
		TCGv_i64 memory_owed; /* on completion: 0, until an iteration has run */
		unsigned int entries_before; /* the first iteration */
	} repeat;

	VPMUBlockLog log;
} VPMUBlock;

void tcg_vpmu_begin_block(VPMUBlock *block, DisasContextBase *db, CPUState *cpu, TCGv_i64 pc,
			  vaddr segment);

/* Where the current instruction branches to. Without these, to where it leaves the pc. */
static inline void tcg_vpmu_note_target(VPMUBlock *block, vaddr target)
{
	block->log.direct = true;
	block->log.direct_target = target;
}

static inline void tcg_vpmu_note_computed_target(VPMUBlock *block, TCGv_i64 target)
{
	block->log.computed_target = target;
}

/* The current instruction raises an exception whenever it runs. */
void tcg_vpmu_cancel_insn(VPMUBlock *block);

/* Past the last point where an instruction can fault, and before it leaves the block. */
void tcg_vpmu_gen_branch(VPMUBlock *block);
void tcg_vpmu_gen_conditional(VPMUBlock *block, bool taken);

/* A repeated instruction: after each iteration, once another is certain, and on completion. */
void tcg_vpmu_gen_iteration(VPMUBlock *block);
void tcg_vpmu_gen_break(VPMUBlock *block, TCGLabel *reenter);
void tcg_vpmu_gen_repeat_end(VPMUBlock *block);

/* After the last instruction, and before the exit that the translator adds to it. */
void tcg_vpmu_gen_end_block(VPMUBlock *block);

#endif
