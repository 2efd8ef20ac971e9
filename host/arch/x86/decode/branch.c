// SPDX-License-Identifier: MIT
#include "arch/x86/decode/branch.h"

static struct branch taken(enum vpmu_event kind)
{
	return (struct branch){ VPMU_FLOW_BRANCH, kind };
}

static bool is_far(const struct instruction *insn)
{
	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return true;
	default:
		return insn->info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
	}
}

static bool is_direct(const struct instruction *insn)
{
	return insn->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
}

struct branch x86_branch(const struct instruction *insn)
{
	if (is_far(insn))
		return taken(VPMU_EVENT_FAR_BRANCHES);
	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return taken(is_direct(insn) ? VPMU_EVENT_DIRECT_CALLS : VPMU_EVENT_INDIRECT_CALLS);
	case ZYDIS_MNEMONIC_JMP:
		return taken(is_direct(insn) ? VPMU_EVENT_DIRECT_JUMPS : VPMU_EVENT_INDIRECT_JUMPS);
	case ZYDIS_MNEMONIC_RET:
		return taken(VPMU_EVENT_RETURNS);
	default:
		/* Zydis files XBEGIN and XEND under conditional branches too. */
		if (insn->info.meta.category == ZYDIS_CATEGORY_COND_BR &&
		    insn->info.meta.isa_ext != ZYDIS_ISA_EXT_RTM)
			return (struct branch){ .flow = VPMU_FLOW_CONDITIONAL };
		return (struct branch){ .flow = VPMU_FLOW_NEXT };
	}
}
