// SPDX-License-Identifier: GPL-2.0-or-later
#include "qemu/osdep.h"
#include "cpu.h"
#include "target/ppc/internal.h"

#include "qemu/ppc/insn.h"

#include <vpmu/cost.h>

/* In BO: test neither the condition nor CTR. */
#define BRANCH_ALWAYS 0x14

void ppc_vpmu_note_insn(VPMUBlock *block, vaddr pc, uint32_t word, uint32_t suffix)
{
	struct vpmu_cost cost;

	if (!block->counting)
		return;
	cost = vpmu_power_cost(word, suffix);
	tcg_vpmu_note_insn(block, pc, block->db->pc_next - pc, &cost);
}

void ppc_vpmu_gen_bcond_taken(VPMUBlock *block, vaddr pc, uint32_t word, TCGv_i64 target)
{
	if (target)
		tcg_vpmu_note_computed_target(block, target);
	else
		tcg_vpmu_note_target(block, (AA(word) ? 0 : pc) + (int16_t)BD(word));
	if ((BO(word) & BRANCH_ALWAYS) == BRANCH_ALWAYS)
		tcg_vpmu_gen_branch(block);
	else
		tcg_vpmu_gen_conditional(block, true);
}
