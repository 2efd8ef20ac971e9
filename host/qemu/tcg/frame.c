// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/tcg-op.h"

#include "qemu/tcg/frame.h"
#include "qemu/tcg/model-kind.h"

/* The block that this thread translates. It is compiled once it has a place in the code buffer. */
static uint32_t skew;

static __thread struct {
	const struct vpmu_core *core;
	struct vpmu_block_draft block;
	struct vpmu_block_insn *insns;
	uint16_t repeat_word; /* or 0 */
	bool cancelled; /* its last instruction, after which nothing runs */
} draft;

static struct vpmu_block_insn *current_insn(void)
{
	return &draft.insns[draft.block.count - 1];
}

/* A frame's words are the log's entries, and a block is charged for them at its head. */
static uint16_t new_word(VPMUBlock *block)
{
	block->log.entries++;
	return draft.block.words++;
}

static tcg_target_long offset_of_word(unsigned int word)
{
	return (tcg_target_long)(word * sizeof(uint64_t));
}

static void gen_set_word(const VPMUBlock *block, unsigned int word, TCGv_i64 value)
{
	tcg_gen_st_i64(value, block->log.frame, offset_of_word(word));
}

static void gen_add_to_word(const VPMUBlock *block, unsigned int word, TCGv_i64 value)
{
	TCGv_i64 sum = tcg_temp_new_i64();

	tcg_gen_ld_i64(sum, block->log.frame, offset_of_word(word));
	tcg_gen_add_i64(sum, sum, value);
	gen_set_word(block, word, sum);
}

void frame_begin_block(VPMUBlock *block, const struct vpmu_core *core)
{
	/* Only the few threads that translate need one, and they last as long as their vCPUs. */
	static GPrivate insns = G_PRIVATE_INIT(g_free);

	if (!draft.insns)
		g_private_set(&insns, draft.insns = g_new(struct vpmu_block_insn, TCG_MAX_INSNS));
	draft.core = core;
	draft.repeat_word = 0;
	draft.cancelled = false;
	draft.block = (struct vpmu_block_draft){
		.insns = draft.insns,
		.words = VPMU_FRAME_HEADER,
		.account = block->db->tb->vpmu_mode,
		.pc = block->db->pc_first + skew,
	};
	block->log.frame = tcg_temp_new_ptr();
	block->log.entries = VPMU_FRAME_HEADER;
}

void frame_set_skew(uint32_t bytes)
{
	skew = bytes;
}

static TCGv_i64 gen_skewed(TCGv_i64 address)
{
	TCGv_i64 moved = skew ? tcg_temp_new_i64() : address;

	if (skew)
		tcg_gen_addi_i64(moved, address, skew);
	return moved;
}

void frame_begin_insn(VPMUBlock *block, size_t length, const struct vpmu_cost *cost)
{
	draft.block.count++;
	*current_insn() = (struct vpmu_block_insn){ .length = length };
	if (cost->flow == VPMU_FLOW_REPEAT)
		draft.repeat_word = current_insn()->outcome_word = new_word(block);
}

void frame_describe_insn(VPMUBlock *block, const struct vpmu_insn *insn)
{
	current_insn()->insn = *insn;
}

/* One that could not be decoded was never begun, and the one before it then stays. */
void frame_cancel_insn(VPMUBlock *block)
{
	draft.block.count = MIN(draft.block.count, block->db->num_insns - 1);
	draft.cancelled = true;
}

void frame_gen_access(VPMUBlock *block, TCGv_i64 address, enum vpmu_use use)
{
	TCGOp *access = tcg_ctx->emit_before_op;
	uint16_t *word;

	if (draft.cancelled)
		return;
	word = use == VPMU_USE_LOAD ? &current_insn()->load_word : &current_insn()->store_word;
	/* The translator has two copies of an iteration. */
	if (*word && !draft.repeat_word)
		return;
	if (!*word)
		*word = new_word(block);
	gen_set_word(block, *word, gen_skewed(address));
	if (!block->log.branched || draft.repeat_word)
		return;
	tcg_ctx->emit_before_op = QTAILQ_NEXT(block->log.insn_begun, link);
	gen_set_word(block, *word, tcg_constant_i64(0));
	tcg_ctx->emit_before_op = access;
}

void frame_gen_prefetch(VPMUBlock *block, TCGv_i64 address)
{
	if (current_insn()->insn.op == VPMU_OP_PREFETCH)
		frame_gen_access(block, address, VPMU_USE_LOAD);
}

void frame_gen_branch(VPMUBlock *block, int kind, TCGv_i64 target)
{
	bool conditional = kind == VPMU_EVENT_COND_TAKEN || kind == VPMU_EVENT_COND_NOT_TAKEN;
	struct vpmu_block_insn *insn;

	if (draft.cancelled)
		return;
	insn = current_insn();
	insn->branch = conditional ? VPMU_EVENT_COND_TAKEN : kind;
	insn->target = (int32_t)(block->log.direct_target - block->db->pc_first);
	if (kind == VPMU_EVENT_DIRECT_JUMPS || kind == VPMU_EVENT_DIRECT_CALLS)
		return;
	if (!insn->outcome_word)
		insn->outcome_word = new_word(block);
	gen_set_word(block, insn->outcome_word,
		     conditional ? tcg_constant_i64(kind == VPMU_EVENT_COND_TAKEN) :
				   gen_skewed(target));
}

void frame_gen_iteration(VPMUBlock *block)
{
	TCGv_i64 step = tcg_temp_new_i64();

	tcg_gen_muli_i64(step, block->log.direction ?: tcg_constant_i64(1), VPMU_ITERATION);
	gen_add_to_word(block, draft.repeat_word, step);
}

void frame_gen_repeat_end(VPMUBlock *block)
{
	gen_add_to_word(block, draft.repeat_word, tcg_constant_i64(1));
}

/* The compiled block follows the unwind table, whose place is not known yet. */
void frame_enter_block(const VPMUBlock *block, TCGv_i64 pc)
{
	TCGv_ptr pointer = tcg_temp_new_ptr();
	ptrdiff_t log_end = CPU_OFFSET(neg.vpmu_log_ends[LOG_FRAMES]);

	tcg_gen_ld_ptr(block->log.frame, tcg_env, log_end);
	tcg_gen_addi_ptr(pointer, block->log.frame, offset_of_word(draft.block.words));
	tcg_gen_st_ptr(pointer, tcg_env, log_end);
	tcg_gen_ld_ptr(pointer, tcg_constant_ptr(&block->db->tb->vpmu_unwind_table), 0);
	tcg_gen_addi_ptr(pointer, pointer, block->db->num_insns * (intptr_t)sizeof(*block->insns));
	tcg_gen_st_ptr(pointer, block->log.frame, offset_of_word(VPMU_FRAME_BLOCK));
	gen_set_word(block, VPMU_FRAME_PC, gen_skewed(pc));
	if (draft.repeat_word)
		gen_set_word(block, draft.repeat_word, tcg_constant_i64(0));
}

uint8_t *frame_store_block(uint8_t *at, const uint8_t *limit)
{
	size_t size = vpmu_timing_compile(draft.core, &draft.block, at, limit - at);

	return size ? at + size : NULL;
}
