/* SPDX-License-Identifier: MIT */
/* An instruction as Zydis parses it, and what both the costs and the data flow ask of it. */
#ifndef VPMU_ARCH_X86_DECODE_INSTRUCTION_H
#define VPMU_ARCH_X86_DECODE_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <Zydis/Zydis.h>

/* clang-format off */
/* The case labels of an SSE instruction and of its AVX form. */
#define CASE_SSE_OR_AVX(name)       \
	case ZYDIS_MNEMONIC_##name: \
	case ZYDIS_MNEMONIC_V##name
/* The same, for scalar and packed operands of either precision. */
#define CASE_ALL_FORMS(name) \
	CASE_SSE_OR_AVX(name##SS): CASE_SSE_OR_AVX(name##SD): \
	CASE_SSE_OR_AVX(name##PS): CASE_SSE_OR_AVX(name##PD)
/* clang-format on */

struct instruction {
	ZydisDecodedInstruction info;
	/* Those that an assembler shows come first, with the destination at their head. */
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	/* The first operand in memory that it reads, and the first that it writes; or NULL. */
	const ZydisDecodedOperand *load, *store;
	/* How many of its first bytes decide all but its constants; 0 if that is not known. */
	size_t head_length;
};

/* Fails if the bytes are no instruction. */
bool x86_parse(const uint8_t *code, size_t length, unsigned int code_bits,
	       struct instruction *insn);

static inline bool is_string(const struct instruction *insn)
{
	return insn->info.meta.category == ZYDIS_CATEGORY_STRINGOP ||
	       insn->info.meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
}

static inline bool repeats(const struct instruction *insn)
{
	const ZydisInstructionAttributes prefixes =
		ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE;

	return is_string(insn) && (insn->info.attributes & prefixes);
}

static inline bool is_atomic(const struct instruction *insn)
{
	return (insn->info.attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
	       (insn->info.mnemonic == ZYDIS_MNEMONIC_XCHG && insn->store);
}

static inline bool is_x87(const struct instruction *insn)
{
	return insn->info.meta.category == ZYDIS_CATEGORY_X87_ALU ||
	       insn->info.meta.category == ZYDIS_CATEGORY_FCMOV;
}

static inline ZydisRegisterClass register_class(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
		       ZydisRegisterGetClass(operand->reg.value) :
		       ZYDIS_REGCLASS_INVALID;
}

/* Whether a write to it keeps the rest of its register. */
static inline bool is_narrow_register(const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class = register_class(operand);

	return class == ZYDIS_REGCLASS_GPR8 || class == ZYDIS_REGCLASS_GPR16;
}

static inline bool is_vector_register(const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class = register_class(operand);

	return class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
	       class == ZYDIS_REGCLASS_MMX;
}

static inline bool has_operand(const struct instruction *insn,
			       bool (*matches)(const ZydisDecodedOperand *))
{
	for (unsigned int i = 0; i < insn->info.operand_count; i++)
		if (matches(&insn->operands[i]))
			return true;
	return false;
}

static inline bool is_control_or_debug_register(const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class = register_class(operand);

	return class == ZYDIS_REGCLASS_CONTROL || class == ZYDIS_REGCLASS_DEBUG;
}

static inline bool moves_control_or_debug_register(const struct instruction *insn)
{
	return insn->info.mnemonic == ZYDIS_MNEMONIC_MOV &&
	       has_operand(insn, is_control_or_debug_register);
}

/* The FXSAVE and XSAVE families. */
static inline bool saves_or_restores_state(const struct instruction *insn)
{
	return insn->info.meta.isa_set == ZYDIS_ISA_SET_FXSAVE ||
	       insn->info.meta.isa_set == ZYDIS_ISA_SET_FXSAVE64 ||
	       insn->info.meta.category == ZYDIS_CATEGORY_XSAVEOPT ||
	       (insn->info.meta.category == ZYDIS_CATEGORY_XSAVE && (insn->load || insn->store));
}

#endif
