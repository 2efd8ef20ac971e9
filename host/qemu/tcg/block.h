/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of a block while it is translated. A target's DisasContext has one. */
#ifndef VPMU_QEMU_TCG_BLOCK_H
#define VPMU_QEMU_TCG_BLOCK_H

#include "exec/translator.h"
#include "tcg/tcg.h"

/* What a block in translation has logged for the models. */
typedef struct VPMUBlockLog {
	vaddr line_mask, fetched_line;
	uint8_t insn_length;
	uint8_t when_taken;
	bool direct;
	vaddr direct_target;
	TCGv_i64 computed_target; /* or NULL, if it is in the register */

	TCGv_ptr frame; /* where a core is modelled, in place of the two logs; or else NULL */
	TCGv_i64 direction; /* of a repeated instruction, if that can be -1 */

	TCGOp *insn_begun;
	bool branched; /* since then, so that an access may be skipped */
	TCGOp *seen; /* the operations up to here have been searched for accesses */
	unsigned int entries;
	bool unchecked; /* something was logged since the models last looked */
} VPMUBlockLog;

/* A block in translation. The functions on it do nothing unless it is @counting. */
typedef struct VPMUBlock {
	DisasContextBase *db;
	bool counting;
	uint32_t instrumentation; /* 0 unless it is counting */
	uint8_t probe; /* at its first instruction: the number plus 1 */
	struct VPMUInsnCharge *insns; /* the draft of its unwind table, if it is counting */

	TCGv_i64 pc; /* the target's register */
	vaddr segment; /* that it is relative to */
	TCGv_i64 first_pc; /* the block's address as it runs, if that may vary; or else NULL */
	vaddr insn_pc; /* of the latest instruction */

	/* What the latest instruction adds as it runs, and not at the head of the block. */
	int branch; /* an enum vpmu_event, or -1 */
	struct {
		uint16_t event;
		uint8_t count;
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

	struct {
		const struct TCGTarget *target; /* NULL unless the block may have any */
		const struct vpmu_stop *first; /* at its first instruction, or NULL */
	} stops;

	/* For the log of visits. */
	struct {
		uint8_t lengths[TCG_MAX_INSNS];
		uint8_t ending;
		uint8_t pushes; /* a target whose calls use the stack sets this */
		bool by_slot; /* and one whose stubs jump through memory this */
		ptrdiff_t sp_offset;
	} shape;
} VPMUBlock;

/* What an address in the code, as it was at translation, is as the block runs. */
TCGv_i64 gen_code_address(const VPMUBlock *block, vaddr address);

/* Emits what that needs before the first instruction. */
void gen_first_pc(const VPMUBlock *block);

/* A copy of the register that belongs at @offset from tcg_env. It may be in a host register. */
TCGv_i64 gen_register(ptrdiff_t offset);

/* No further block starts before tcg_vpmu_between_blocks() has run. */
void gen_ask_attention(void);

#endif
