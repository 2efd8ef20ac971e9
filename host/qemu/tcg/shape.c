// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-head.h.inc"
#include "tcg/tcg-op.h"

#include "qemu/tcg/shape.h"
#include "qemu/tcg/visits.h"

#define IN_VISIT(name) ((tcg_target_long)offsetof(struct vpmu_visit, name))
#define VISIT_SIZE ((tcg_target_long)sizeof(struct vpmu_visit))

#define HELPER_INFO(function)                                                   \
	{                                                                       \
		.func = (function), .name = #function, .flags = TCG_CALL_NO_WG, \
		.typemask = dh_typemask(env, 1)                                 \
	}

static TCGHelperInfo measure_helper = HELPER_INFO(visits_measure);
static TCGHelperInfo end_batch_helper = HELPER_INFO(visits_end_batch);

void shape_begin_block(VPMUBlock *block, const TCGTarget *target)
{
	if (block->instrumentation & INSTRUMENT_AMOUNTS)
		block->db->max_insns = 1;
	block->shape.sp_offset = target->sp_offset;
}

static enum vpmu_ending ending_of(enum vpmu_event branch)
{
	switch (branch) {
	case VPMU_EVENT_INDIRECT_JUMPS:
		return VPMU_ENDS_IN_INDIRECT_JUMP;
	case VPMU_EVENT_DIRECT_CALLS:
	case VPMU_EVENT_INDIRECT_CALLS:
		return VPMU_ENDS_IN_CALL;
	case VPMU_EVENT_RETURNS:
		return VPMU_ENDS_IN_RETURN;
	case VPMU_EVENT_FAR_BRANCHES:
		return VPMU_ENDS_IN_FAR_BRANCH;
	default:
		return VPMU_ENDS_PLAINLY;
	}
}

void shape_note_insn(VPMUBlock *block, size_t length, const struct vpmu_cost *cost)
{
	bool branches = cost->flow == VPMU_FLOW_BRANCH || cost->flow == VPMU_FLOW_CONDITIONAL;

	block->shape.lengths[block->db->num_insns - 1] = length;
	block->shape.ending = branches ? ending_of(cost->branch) : VPMU_ENDS_PLAINLY;
	if (branches)
		block->db->max_insns = block->db->num_insns;
}

static bool is_nested(const VPMUBlock *block)
{
	return block->db->tb->vpmu_mode & MODE_NESTED;
}

/* Of the visit that begins with instruction @first, if those before @end retire. */
static TCGv_i64 shape_of(const VPMUBlock *block, int first, int end)
{
	uint64_t shape = 0;

	for (int i = MIN(end, first + VPMU_SHAPE_INSNS); i-- > first;)
		shape = shape << VPMU_SHAPE_LENGTH_BITS | block->shape.lengths[i];
	if (block->db->tb->vpmu_mode & MODE_USER)
		shape |= VPMU_SHAPE_USER;
	if (first + VPMU_SHAPE_INSNS < block->db->num_insns ||
	    !block->insns[block->db->num_insns - 1].branches)
		return tcg_constant_i64((int64_t)shape);
	shape |= VPMU_SHAPE_BRANCHES | (block->shape.by_slot ? VPMU_SHAPE_BY_SLOT : 0);
	if (!is_nested(block))
		shape |= (uint64_t)block->shape.ending << VPMU_SHAPE_ENDING_SHIFT |
			 (uint64_t)block->shape.pushes << VPMU_SHAPE_PUSHES_SHIFT;
	return tcg_constant_i64((int64_t)shape);
}

static TCGv_ptr gen_log_end(TCGv_ptr counting)
{
	TCGv_ptr end = tcg_temp_new_ptr();

	tcg_gen_ld_ptr(counting, tcg_env, CPU_OFFSET(vpmu));
	tcg_gen_ld_ptr(end, counting, offsetof(VPMUCounting, visits_end));
	return end;
}

void shape_enter_block(const VPMUBlock *block)
{
	int insns = block->db->num_insns, end = insns - !block->insns[insns - 1].retires;
	TCGv_ptr counting = tcg_temp_new_ptr(), log;
	TCGv_i64 sp;
	vaddr pc = block->db->pc_first;
	tcg_target_long at = 0;

	if (block->instrumentation & INSTRUMENT_AMOUNTS)
		tcg_gen_call1(measure_helper.func, &measure_helper, NULL, tcgv_ptr_temp(tcg_env));
	log = gen_log_end(counting);
	sp = gen_register(block->shape.sp_offset);
	for (int i = 0; i < insns; pc += block->shape.lengths[i++]) {
		if (i % VPMU_SHAPE_INSNS)
			continue;
		/* A nested guest's addresses would get the names of its host's code. */
		tcg_gen_st_i64(is_nested(block) ? tcg_constant_i64(0) : gen_code_address(block, pc),
			       log, at + IN_VISIT(pc));
		tcg_gen_st_i64(sp, log, at + IN_VISIT(sp));
		tcg_gen_st_i64(shape_of(block, i, end), log, at + IN_VISIT(shape));
		at += VISIT_SIZE;
	}
	tcg_gen_addi_ptr(log, log, at);
	tcg_gen_st_ptr(log, counting, offsetof(VPMUCounting, visits_end));
}

void shape_gen_repeat_end(const VPMUBlock *block)
{
	int insns = block->db->num_insns;

	tcg_gen_st_i64(shape_of(block, QEMU_ALIGN_DOWN(insns - 1, VPMU_SHAPE_INSNS), insns),
		       gen_log_end(tcg_temp_new_ptr()), IN_VISIT(shape) - VISIT_SIZE);
}

/* A system call may unmap the code that was visited. */
void shape_gen_branch(const VPMUBlock *block)
{
	if (block->branch == VPMU_EVENT_FAR_BRANCHES && (block->db->tb->vpmu_mode & MODE_USER))
		tcg_gen_call1(end_batch_helper.func, &end_batch_helper, NULL,
			      tcgv_ptr_temp(tcg_env));
}
