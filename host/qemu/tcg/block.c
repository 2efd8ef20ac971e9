// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/tcg-op.h"

#include "qemu/tcg/block.h"
#include "qemu/tcg/state.h"

TCGv_i64 gen_code_address(const VPMUBlock *block, vaddr address)
{
	TCGv_i64 moved;

	if (!block->first_pc)
		return tcg_constant_i64((int64_t)address);
	moved = tcg_temp_new_i64();
	tcg_gen_addi_i64(moved, block->first_pc, (int64_t)(address - block->db->pc_first));
	return moved;
}

void gen_first_pc(const VPMUBlock *block)
{
	if (!block->first_pc)
		return;
	/* After a direct jump, the register may have only the right page. */
	tcg_gen_addi_i64(block->first_pc, block->pc, (int64_t)block->segment);
	tcg_gen_andi_i64(block->first_pc, block->first_pc, -(int64_t)TARGET_PAGE_SIZE);
	tcg_gen_addi_i64(block->first_pc, block->first_pc,
			 (int64_t)(block->db->pc_first % TARGET_PAGE_SIZE));
}

TCGv_i64 gen_register(ptrdiff_t offset)
{
	TCGv_i64 value = tcg_temp_new_i64();

	for (int i = 0; i < tcg_ctx->nb_globals; i++) {
		TCGTemp *global = &tcg_ctx->temps[i];

		if (global->mem_base == tcgv_ptr_temp(tcg_env) && global->mem_offset == offset) {
			tcg_gen_mov_i64(value, temp_tcgv_i64(global));
			return value;
		}
	}
	g_assert_not_reached();
}

void gen_ask_attention(void)
{
	tcg_gen_st8_i32(tcg_constant_i32(true), tcg_env, CPU_OFFSET(neg.vpmu_attention));
	tcg_gen_st16_i32(tcg_constant_i32(-1), tcg_env, CPU_OFFSET(neg.icount_decr.u16.high));
}
