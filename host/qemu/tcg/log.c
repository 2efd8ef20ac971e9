// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-head.h.inc"
#include "tcg/tcg-op.h"
#include "tcg/tcg-internal.h"

#include "qemu/tcg/frame.h"
#include "qemu/tcg/log.h"
#include "qemu/tcg/model-kind.h"
#include "qemu/tcg/models.h"

/* What follows the addresses in an entry is known at translation, and is stored as one word. */
#define REFERENCE_TAIL offsetof(struct vpmu_reference, use)
#define BRANCH_TAIL offsetof(struct vpmu_branch, kind)
QEMU_BUILD_BUG_ON(endof(struct vpmu_reference, translated) != REFERENCE_TAIL + sizeof(uint32_t));
QEMU_BUILD_BUG_ON(sizeof(struct vpmu_branch) != BRANCH_TAIL + sizeof(uint64_t));

#define CHECK_HELPER(function, types)                                           \
	{                                                                       \
		.func = (function), .name = #function, .flags = TCG_CALL_NO_WG, \
		.typemask = (types)                                             \
	}

static TCGHelperInfo check_helper =
	CHECK_HELPER(models_check, dh_typemask(env, 1) | dh_typemask(i64, 2));
static TCGHelperInfo check_before_insn_helper =
	CHECK_HELPER(models_check_before_insn, dh_typemask(env, 1) | dh_typemask(i32, 2));

static TCGv_ptr next_reference, next_branch;

void log_init_globals(void)
{
	next_reference = tcg_global_mem_new_ptr(
		tcg_env, CPU_OFFSET(neg.vpmu_log_ends[LOG_REFERENCES]), "vpmu_reference");
	next_branch = tcg_global_mem_new_ptr(tcg_env, CPU_OFFSET(neg.vpmu_log_ends[LOG_BRANCHES]),
					     "vpmu_branch");
}

void log_begin_block(VPMUBlock *block, const VPMUCounting *c)
{
	block->log = (VPMUBlockLog){
		.line_mask = -(vaddr)c->geometry.parts[VPMU_PART_LINE].size,
		.fetched_line = 1,
	};
	if (c->core && (block->instrumentation & INSTRUMENT_MODELS))
		frame_begin_block(block, c->core);
}

void log_enter_block(const VPMUBlock *block)
{
	if (block->log.frame)
		frame_enter_block(block, gen_code_address(block, block->db->pc_first));
}

/* Fills in the entry that is @index past the log's end. */
static void gen_reference(VPMUBlock *block, unsigned int index, TCGv_i64 address, enum vpmu_use use)
{
	struct vpmu_reference entry = { .use = use, .account = block->db->tb->vpmu_mode };
	tcg_target_long offset = (tcg_target_long)(index * sizeof(entry));

	if (block->log.frame) {
		frame_gen_access(block, address, use);
		return;
	}
	tcg_gen_st_i64(address, next_reference, offset);
	tcg_gen_st_i32(tcg_constant_i32(ldl_he_p(&entry.use)), next_reference,
		       offset + (tcg_target_long)REFERENCE_TAIL);
	block->log.unchecked = true;
	block->log.entries++;
}

static void gen_commit_references(unsigned int count)
{
	tcg_gen_addi_ptr(next_reference, next_reference,
			 (intptr_t)(count * sizeof(struct vpmu_reference)));
}

/* For a helper, whose arguments start with env. */
static TCGv_i64 address_given_to(const TCGOp *call)
{
	return temp_tcgv_i64(arg_temp(call->args[TCGOP_CALLO(call) + 1]));
}

static unsigned int gen_references_of_call(VPMUBlock *block, TCGOp *call)
{
	const char *helper = tcg_call_info(call)->name;
	/* With one vCPU, these are a load and a store. */
	bool atomic = g_str_has_prefix(helper, "atomic_");
	unsigned int count = 0;

	if (atomic || g_str_equal(helper, "ld_i128"))
		gen_reference(block, count++, address_given_to(call), VPMU_USE_LOAD);
	if (atomic || g_str_equal(helper, "st_i128"))
		gen_reference(block, count++, address_given_to(call), VPMU_USE_STORE);
	return count;
}

/* Returns how many references the operation makes. */
static unsigned int gen_references_of(VPMUBlock *block, TCGOp *op)
{
	const TCGOpDef *def = &tcg_op_defs[op->opc];
	unsigned int operands = def->nb_oargs + def->nb_iargs;

	switch (op->opc) {
	case INDEX_op_qemu_ld_i32:
	case INDEX_op_qemu_ld_i64:
	case INDEX_op_qemu_ld_i128:
	case INDEX_op_qemu_st_i32:
	case INDEX_op_qemu_st8_i32:
	case INDEX_op_qemu_st_i64:
	case INDEX_op_qemu_st_i128:
		gen_reference(block, 0, temp_tcgv_i64(arg_temp(op->args[operands - 1])),
			      def->nb_oargs ? VPMU_USE_LOAD : VPMU_USE_STORE);
		return 1;
	case INDEX_op_call:
		return gen_references_of_call(block, op);
	default:
		return 0;
	}
}

static bool branches_to(const TCGOp *op, const TCGOp *label)
{
	return (op->opc == INDEX_op_brcond_i32 || op->opc == INDEX_op_brcond_i64) &&
	       op->args[3] == label->args[0];
}

/* A REP's loop is not found, as its body is logged before the loop is closed. */
static bool starts_loop(const TCGOp *op)
{
	if (op->opc != INDEX_op_set_label)
		return false;
	for (const TCGOp *later = op; later; later = QTAILQ_NEXT(later, link)) {
		if (branches_to(later, op))
			return true;
	}
	return false;
}

/* LOCK NEG tries as often as other vCPUs make it. Only its last try stays in the log. */
static void gen_rewind(TCGOp *retry)
{
	TCGv_ptr start = tcg_temp_new_ptr();

	tcg_ctx->emit_before_op = retry;
	tcg_gen_mov_ptr(start, next_reference);
	tcg_ctx->emit_before_op = QTAILQ_NEXT(retry, link);
	tcg_gen_mov_ptr(next_reference, start);
}

/* An access may fault, or overwrite its address. So its entry comes first, and counts after. */
static void log_accesses(VPMUBlock *block)
{
	TCGOp *op = block->log.seen;

	if (!(block->instrumentation & INSTRUMENT_CACHES) || !op)
		return;
	while ((op = QTAILQ_NEXT(op, link))) {
		unsigned int count;

		block->log.branched |= tcg_op_defs[op->opc].flags & TCG_OPF_BB_END;
		if (!block->log.frame && starts_loop(op))
			gen_rewind(op);
		tcg_ctx->emit_before_op = op;
		count = gen_references_of(block, op);
		tcg_ctx->emit_before_op = QTAILQ_NEXT(op, link);
		if (count && !block->log.frame)
			gen_commit_references(count);
	}
	tcg_ctx->emit_before_op = NULL;
	block->log.seen = tcg_last_op();
}

/* A core's model may pass a deadline with any instruction. */
static bool needs_check(const VPMUBlock *block)
{
	return (block->instrumentation & INSTRUMENT_EACH_INSN) &&
	       (block->log.unchecked || (block->log.frame && block->log.insn_begun));
}

/* A core's model says how many checks it is safe to skip. A call would cost far more than this. */
static void gen_model_check(VPMUBlock *block, TCGHelperInfo *helper, TCGTemp *argument)
{
	TCGLabel *safe = block->log.frame ? gen_new_label() : NULL;

	if (safe) {
		TCGv_ptr counting = tcg_temp_new_ptr();
		TCGv_i64 steps = tcg_temp_new_i64();

		tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
		tcg_gen_ld_i64(steps, counting, offsetof(VPMUCounting, safe_steps));
		tcg_gen_subi_i64(steps, steps, 1);
		tcg_gen_st_i64(steps, counting, offsetof(VPMUCounting, safe_steps));
		tcg_gen_brcondi_i64(TCG_COND_GE, steps, 0, safe);
	}
	tcg_gen_call2(helper->func, helper, NULL, tcgv_ptr_temp(tcg_env), argument);
	if (safe) {
		gen_set_label(safe);
		/* That branch skips no access. */
		block->log.seen = tcg_last_op();
	}
}

/* Fetching a line again changes nothing, so it does not matter where a block starts. */
static void log_fetch(VPMUBlock *block, vaddr address)
{
	if ((address & block->log.line_mask) == block->log.fetched_line)
		return;
	block->log.fetched_line = address & block->log.line_mask;
	gen_reference(block, 0, gen_code_address(block, address), VPMU_USE_FETCH);
	gen_commit_references(1);
}

void log_begin_insn(VPMUBlock *block, vaddr pc, size_t length, const struct vpmu_cost *cost)
{
	VPMUBlockLog *log = &block->log;

	log_accesses(block);
	if (needs_check(block))
		gen_model_check(
			block, &check_before_insn_helper,
			tcgv_i32_temp(tcg_constant_i32((block->db->num_insns - 1) * CHECK_INSN +
						       log->insn_length)));
	log->unchecked = false;
	log->insn_length = length;
	log->when_taken = cost->flow == VPMU_FLOW_CONDITIONAL ? cost->branch : 0;

	if (block->instrumentation & INSTRUMENT_PRECISE) {
		TCGv_ptr counting = tcg_temp_new_ptr();

		tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
		tcg_gen_st_i64(gen_code_address(block, pc), counting,
			       offsetof(VPMUCounting, running_ip));
		if ((block->instrumentation & INSTRUMENT_CACHES) && !log->frame)
			tcg_gen_st_ptr(next_reference, counting,
				       offsetof(VPMUCounting, running_references));
	}
	if (log->frame) {
		frame_begin_insn(block, length, cost);
	} else if (block->instrumentation & INSTRUMENT_CACHES) {
		log_fetch(block, pc);
		log_fetch(block, pc + length - 1);
	}
	log->seen = log->insn_begun = tcg_last_op();
	log->branched = false;
}

static TCGv_i64 gen_target(const VPMUBlock *block)
{
	TCGv_i64 target;

	if (block->log.direct)
		return gen_code_address(block, block->log.direct_target);
	if (block->log.computed_target)
		return block->log.computed_target;
	target = tcg_temp_new_i64();
	tcg_gen_addi_i64(target, block->pc, (int64_t)block->segment);
	return target;
}

void log_branch(VPMUBlock *block, int kind)
{
	struct vpmu_branch entry;

	if (block->log.frame) {
		frame_gen_branch(block, kind, gen_target(block));
		return;
	}
	/* The padding is stored too. */
	memset(&entry, 0, sizeof(entry));
	entry.kind = kind;
	entry.account = block->db->tb->vpmu_mode;
	entry.length = block->log.insn_length;
	entry.when_taken = block->log.when_taken;

	tcg_gen_st_i64(gen_code_address(block, block->insn_pc), next_branch,
		       offsetof(struct vpmu_branch, from));
	tcg_gen_st_i64(gen_target(block), next_branch, offsetof(struct vpmu_branch, to));
	tcg_gen_st_i64(tcg_constant_i64((int64_t)ldq_he_p(&entry.kind)), next_branch, BRANCH_TAIL);
	tcg_gen_addi_ptr(next_branch, next_branch, sizeof(entry));
	block->log.unchecked = true;
	/* The two ways out of a conditional branch share one. */
	block->log.entries += kind != VPMU_EVENT_COND_NOT_TAKEN;
}

void log_iteration(VPMUBlock *block)
{
	if (!block->log.frame) {
		log_before_exit(block);
		return;
	}
	log_accesses(block);
	frame_gen_iteration(block);
}

void log_before_exit(VPMUBlock *block)
{
	log_accesses(block);
	if (needs_check(block))
		gen_model_check(block, &check_helper,
				tcgv_i64_temp(gen_code_address(block, block->insn_pc)));
}
