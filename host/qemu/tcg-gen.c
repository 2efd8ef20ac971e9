// SPDX-License-Identifier: GPL-2.0-or-later
/* The counting code that goes into translated blocks. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/tb-flush.h"
#include "tcg/insn-start-words.h"
#include "tcg/tcg-op.h"

#include "tcg-count.h"

#define CHARGE_PARAM (TARGET_INSN_START_WORDS - 1)
#define NO_BRANCH (-1)

/* From tcg_env to a member of CPUState. */
#define CPU_OFFSET(member) \
	((ptrdiff_t)offsetof(ArchCPU, parent_obj.member) - (ptrdiff_t)offsetof(ArchCPU, env))

/* A block on top of an exhausted budget must not carry into the next field. */
QEMU_BUILD_BUG_ON(2ULL * TCG_MAX_INSNS * VPMU_MAX_CYCLES >= FIELD_TOP);
QEMU_BUILD_BUG_ON(sizeof_field(CPUState, neg.vpmu_words) != PLACES * sizeof(uint64_t));

static uint64_t probes[VPMU_MAX_PROBES];
static unsigned int probe_count;

void tcg_vpmu_set_probes(const uint64_t *addresses, unsigned int count)
{
	memcpy(probes, addresses, count * sizeof(*probes));
	probe_count = count;
	tb_flush(first_cpu);
}

/* A function is entered by a call or a jump, so it starts a block. */
static uint8_t probe_at(vaddr pc)
{
	for (unsigned int i = 0; i < probe_count; i++) {
		if (probes[i] == pc)
			return i + 1;
	}
	return 0;
}

static ptrdiff_t word_offset(const VPMUBlock *block)
{
	return CPU_OFFSET(neg.vpmu_words) + block->db->tb->vpmu_place * (ptrdiff_t)sizeof(uint64_t);
}

/* No further block starts before tcg_vpmu_attend() has run. */
static void gen_ask_attention(void)
{
	tcg_gen_st8_i32(tcg_constant_i32(true), tcg_env, CPU_OFFSET(neg.vpmu_attention));
	tcg_gen_st16_i32(tcg_constant_i32(-1), tcg_env, CPU_OFFSET(neg.icount_decr.u16.high));
}

static TCGv_i64 gen_word_plus(const VPMUBlock *block, uint64_t charge)
{
	TCGv_i64 word = tcg_temp_new_i64();

	tcg_gen_ld_i64(word, tcg_env, word_offset(block));
	tcg_gen_addi_i64(word, word, (int64_t)charge);
	return word;
}

static TCGv_i64 gen_charge(const VPMUBlock *block, uint64_t charge)
{
	TCGv_i64 word = gen_word_plus(block, charge);

	tcg_gen_st_i64(word, tcg_env, word_offset(block));
	return word;
}

/* If a budget is exceeded, asks for attention and goes to @then, if there is one. */
static void gen_check(TCGv_i64 word, TCGLabel *then)
{
	TCGLabel *within = gen_new_label();

	tcg_gen_brcondi_i64(TCG_COND_TSTEQ, word, WORD_EXCEEDED, within);
	gen_ask_attention();
	if (then)
		tcg_gen_br(then);
	gen_set_label(within);
}

/* The instruction ends its block, so a check after the fact still has no skid. */
static void gen_late_event(const VPMUBlock *block, int event, int count)
{
	size_t cell = block->db->tb->vpmu_place * LATE_EVENTS + event - FIRST_LATE_EVENT;
	ptrdiff_t offset = (ptrdiff_t)(offsetof(VPMUCounting, late_left) + cell * sizeof(int32_t));
	TCGv_ptr counting = tcg_temp_new_ptr();
	TCGv_i32 left = tcg_temp_new_i32();
	TCGLabel *within = gen_new_label();

	tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
	tcg_gen_ld_i32(left, counting, offset);
	tcg_gen_subi_i32(left, left, count);
	tcg_gen_st_i32(left, counting, offset);
	tcg_gen_brcondi_i32(TCG_COND_GE, left, 0, within);
	gen_ask_attention();
	gen_set_label(within);
}

static void gen_operations(const VPMUBlock *block)
{
	for (unsigned int i = 0; i < block->operation_count; i++)
		gen_late_event(block, block->operations[i].event, block->operations[i].count);
}

void tcg_vpmu_begin_block(VPMUBlock *block, DisasContextBase *db, CPUState *cpu)
{
	uint32_t level = tb_cflags(db->tb) & CF_VPMU_MASK;
	unsigned int place = level ? cpu->vpmu->target->place(cpu) : 0;
	bool counting = level & level_for_place(place);

	*block = (VPMUBlock){
		.db = db,
		.present = cpu->vpmu,
		.counting = counting,
		.branch_kinds = counting && (level & LEVEL_BRANCH_KINDS),
		.memory = counting && (level & LEVEL_MEMORY),
		.floating = counting && (level & LEVEL_FLOAT),
		.branch = NO_BRANCH,
		.probe = cpu->vpmu ? probe_at(db->pc_first) : 0,
	};
	/* Its arguments must still be in their registers. */
	if (block->probe)
		db->max_insns = 1;
	db->tb->vpmu_place = place;
	db->tb->vpmu_charge = 0;
}

static void note_operation(VPMUBlock *block, enum vpmu_event event, uint8_t count)
{
	if (!count)
		return;
	block->operations[block->operation_count].event = event;
	block->operations[block->operation_count++].count = count;
	block->db->max_insns = block->db->num_insns;
}

void tcg_vpmu_note_insn(VPMUBlock *block, const struct vpmu_cost *cost)
{
	block->branch = cost->flow == VPMU_FLOW_BRANCH ? (int)cost->branch : NO_BRANCH;
	block->operation_count = 0;
	if (block->memory) {
		note_operation(block, VPMU_EVENT_LOADS, cost->loads);
		note_operation(block, VPMU_EVENT_STORES, cost->stores);
	}
	if (block->floating) {
		note_operation(block, cost->float_kind, cost->float_count);
		note_operation(block, VPMU_EVENT_FLOPS, cost->flops);
	}
	if (cost->flow == VPMU_FLOW_REPEAT) {
		block->iteration_charge = (uint64_t)cost->iteration_cycles << FIELD_CYCLES;
		block->completion_charge = charge_for(cost);
	} else {
		tcg_set_insn_start_param(block->db->insn_start, CHARGE_PARAM, charge_for(cost));
	}
}

void tcg_vpmu_cancel_insn(VPMUBlock *block)
{
	tcg_set_insn_start_param(block->db->insn_start, CHARGE_PARAM, 0);
	block->branch = NO_BRANCH;
	block->operation_count = 0;
}

void tcg_vpmu_gen_branch(VPMUBlock *block)
{
	if (block->branch_kinds && block->branch != NO_BRANCH)
		gen_late_event(block, block->branch, 1);
	gen_operations(block);
	block->branch = NO_BRANCH;
	block->operation_count = 0;
}

void tcg_vpmu_gen_conditional(VPMUBlock *block, bool taken)
{
	if (block->branch_kinds)
		gen_late_event(block, taken ? VPMU_EVENT_COND_TAKEN : VPMU_EVENT_COND_NOT_TAKEN, 1);
}

void tcg_vpmu_gen_iteration(VPMUBlock *block)
{
	if (block->counting)
		gen_charge(block, block->iteration_charge);
	gen_operations(block);
}

void tcg_vpmu_gen_break(VPMUBlock *block, TCGLabel *reenter)
{
	if (block->counting)
		gen_check(gen_word_plus(block, 0), reenter);
	if (block->operation_count)
		tcg_gen_br(reenter);
}

void tcg_vpmu_gen_repeat_end(VPMUBlock *block)
{
	if (block->counting)
		gen_check(gen_charge(block, block->completion_charge), NULL);
	block->operation_count = 0;
}

/*
 * Turns each instruction's own charge into its refund: the charge from there to the end of the
 * block. Returns the first instruction, whose refund is the whole block's charge.
 */
static TCGOp *sum_refunds(void)
{
	TCGOp *op, *first = NULL;
	uint64_t refund = 0;

	QTAILQ_FOREACH_REVERSE(op, &tcg_ctx->ops, link) {
		if (op->opc == INDEX_op_insn_start) {
			refund += tcg_get_insn_start_param(op, CHARGE_PARAM);
			tcg_set_insn_start_param(op, CHARGE_PARAM, refund);
			first = op;
		}
	}
	return first;
}

static void gen_probe(const VPMUBlock *block)
{
	TCGv_ptr counting = tcg_temp_new_ptr();

	tcg_ctx->emit_before_op = block->db->insn_start;
	tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
	tcg_gen_st8_i32(tcg_constant_i32(block->probe), counting,
			offsetof(VPMUCounting, probe_hit));
	gen_ask_attention();
	tcg_ctx->emit_before_op = NULL;
}

void tcg_vpmu_gen_end_block(VPMUBlock *block)
{
	TranslationBlock *tb = block->db->tb;
	TCGOp *first_insn;
	uint64_t charge;

	if (block->probe)
		gen_probe(block);
	if (!block->counting)
		return;
	tcg_vpmu_gen_branch(block);

	first_insn = sum_refunds();
	charge = tcg_get_insn_start_param(first_insn, CHARGE_PARAM);
	if ((tb_cflags(tb) & CF_COUNT_MASK) == 1 || (tb_cflags(tb) & CF_NOIRQ)) {
		/* A single step always runs: that is how a counter gets to overflow. */
		tcg_ctx->emit_before_op = first_insn;
		gen_check(gen_charge(block, charge), NULL);
	} else if (charge) {
		/* Leave before icount stores its count, and store ours after its test. */
		TCGv_i64 word;

		tcg_ctx->emit_before_op = QTAILQ_FIRST(&tcg_ctx->ops);
		word = gen_word_plus(block, charge);
		tcg_gen_brcondi_i64(TCG_COND_TSTNE, word, WORD_EXCEEDED, tcg_ctx->exitreq_label);
		tcg_ctx->emit_before_op = first_insn;
		tcg_gen_st_i64(word, tcg_env, word_offset(block));
		tb->vpmu_charge = charge;
	}
	tcg_ctx->emit_before_op = NULL;
}
