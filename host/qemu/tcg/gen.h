/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Emits the counting code of a block. A target's translator calls these. */
#ifndef VPMU_QEMU_TCG_GEN_H
#define VPMU_QEMU_TCG_GEN_H

#include "qemu/tcg/block.h"

struct vpmu_cost;
struct vpmu_insn;

/* @pc is the target's register, which is relative to @segment. */
void tcg_vpmu_begin_block(VPMUBlock *block, DisasContextBase *db, CPUState *cpu, TCGv_i64 pc,
			  vaddr segment);

/* Records what the instruction in translation is. The block must be counting. */
void tcg_vpmu_note_insn(VPMUBlock *block, vaddr pc, size_t length, const struct vpmu_cost *cost);
/* After that, with INSTRUMENT_MEMORY, for one that reads several operands. */
void tcg_vpmu_note_extra_loads(VPMUBlock *block, unsigned int count);

/* Whether the model of a core times the block. */
static inline bool tcg_vpmu_is_timed(const VPMUBlock *block)
{
	return block->log.frame;
}

/* Then each instruction needs this too. @direction is NULL, or 1 or -1 for one that repeats. */
void tcg_vpmu_describe_insn(VPMUBlock *block, const struct vpmu_insn *insn, TCGv_i64 direction);
/* Once the address of an operand is known, even if it is not accessed. */
void tcg_vpmu_gen_operand_address(VPMUBlock *block, TCGv_i64 address);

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

/* Whether iterations may run in bulk. If so, limit their @count first, and report it after. */
bool tcg_vpmu_allows_bulk(const VPMUBlock *block);
void tcg_vpmu_gen_limit_iterations(const VPMUBlock *block, TCGv_i64 count);
void tcg_vpmu_gen_iterations(const VPMUBlock *block, TCGv_i64 count);

/* After the last instruction, and before the exit that the translator adds to it. */
void tcg_vpmu_gen_end_block(VPMUBlock *block);

#endif
