// SPDX-License-Identifier: MIT
#include "arch/x86/decode/cost.h"

#include <vpmu/private/costs.h>

#include "arch/x86/decode/branch.h"
#include "arch/x86/decode/float.h"

static uint32_t cycles_by_mnemonic(ZydisMnemonic mnemonic)
{
	/* clang-format off */
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_MUL:
	case ZYDIS_MNEMONIC_IMUL:
	case ZYDIS_MNEMONIC_MULX:
		return MULTIPLY;
	case ZYDIS_MNEMONIC_FDIV:
	case ZYDIS_MNEMONIC_FDIVP:
	case ZYDIS_MNEMONIC_FDIVR:
	case ZYDIS_MNEMONIC_FDIVRP:
	case ZYDIS_MNEMONIC_FIDIV:
	case ZYDIS_MNEMONIC_FIDIVR:
	case ZYDIS_MNEMONIC_FSQRT:
	CASE_ALL_FORMS(DIV):
	CASE_ALL_FORMS(SQRT):
		return FLOAT_DIVIDE;
	case ZYDIS_MNEMONIC_LFENCE:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_SFENCE:
		return ATOMIC;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return DIVIDE;
	case ZYDIS_MNEMONIC_RDTSC:
	case ZYDIS_MNEMONIC_RDTSCP:
	case ZYDIS_MNEMONIC_RDPMC:
		return READ_COUNTER;
	case ZYDIS_MNEMONIC_CPUID:
	case ZYDIS_MNEMONIC_RDMSR:
	case ZYDIS_MNEMONIC_WRMSR:
	case ZYDIS_MNEMONIC_F2XM1:
	case ZYDIS_MNEMONIC_FCOS:
	case ZYDIS_MNEMONIC_FPATAN:
	case ZYDIS_MNEMONIC_FPREM:
	case ZYDIS_MNEMONIC_FPTAN:
	case ZYDIS_MNEMONIC_FSIN:
	case ZYDIS_MNEMONIC_FSINCOS:
	case ZYDIS_MNEMONIC_FYL2X:
	case ZYDIS_MNEMONIC_FYL2XP1:
		return MICROCODED;
	case ZYDIS_MNEMONIC_PAUSE:
		return PAUSE;
	default:
		return SIMPLE;
	}
	/* clang-format on */
}

static uint32_t cycles_of(const struct instruction *insn)
{
	ZydisInstructionCategory category = insn->info.meta.category;

	if (is_atomic(insn))
		return ATOMIC;
	if (category == ZYDIS_CATEGORY_IO || category == ZYDIS_CATEGORY_IOSTRINGOP ||
	    moves_control_or_debug_register(insn) || saves_or_restores_state(insn))
		return MICROCODED;
	return cycles_by_mnemonic(insn->info.mnemonic);
}

struct vpmu_cost x86_flat_cost(const struct instruction *insn)
{
	struct branch branch = x86_branch(insn);
	struct vpmu_cost cost = {
		.flow = branch.flow,
		.branch = branch.kind,
		.cycles = branch.kind == VPMU_EVENT_FAR_BRANCHES ? FAR_TRANSFER : cycles_of(insn),
		.loads = insn->load,
		.stores = insn->store,
	};

	if (repeats(insn)) {
		cost.flow = VPMU_FLOW_REPEAT;
		cost.iteration_cycles = cost.cycles;
		cost.cycles = REPEAT_SETUP;
	}
	x86_add_float(insn, &cost);
	return cost;
}

/* The wider of the indices and the data fills the vector. Odd opcodes have 64-bit indices. */
static unsigned int gathered_elements(const struct instruction *insn)
{
	bool is_wide = (insn->info.opcode & 1) || insn->info.raw.vex.W;

	return insn->info.avx.vector_length / (is_wide ? 64 : 32);
}

unsigned int x86_extra_loads(const struct instruction *insn)
{
	if (insn->info.meta.category == ZYDIS_CATEGORY_AVX2GATHER)
		return gathered_elements(insn) - 1;
	/* CMPS */
	return is_string(insn) && !insn->store &&
	       insn->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
	       insn->operands[1].type == ZYDIS_OPERAND_TYPE_MEMORY;
}
