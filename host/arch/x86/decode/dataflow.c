// SPDX-License-Identifier: MIT
#include "arch/x86/decode/dataflow.h"

#include "arch/x86/decode/operation.h"

_Static_assert(X86_REGISTERS <= VPMU_REGISTERS, "the timing model has too few registers");

#define MAX_OPERAND_BYTES 64
#define ARITHMETIC_FLAGS                                                             \
	(ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF | \
	 ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF)

static uint8_t number_of(ZydisRegister reg)
{
	switch (ZydisRegisterGetClass(reg)) {
	case ZYDIS_REGCLASS_GPR8:
	case ZYDIS_REGCLASS_GPR16:
	case ZYDIS_REGCLASS_GPR32:
	case ZYDIS_REGCLASS_GPR64:
		reg = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
		return X86_GENERAL + ZydisRegisterGetId(reg);
	case ZYDIS_REGCLASS_XMM:
	case ZYDIS_REGCLASS_YMM:
		/* Only AVX-512 has more. */
		return X86_VECTOR + ZydisRegisterGetId(reg) % 16;
	case ZYDIS_REGCLASS_X87:
		return reg == ZYDIS_REGISTER_ST0 ? X86_X87_TOP : X86_X87_REST;
	case ZYDIS_REGCLASS_MMX:
		return X86_MMX + ZydisRegisterGetId(reg);
	default:
		return X86_NO_REGISTER;
	}
}

/* Those that come too late are dropped. */
static void add_once(uint8_t *list, size_t room, uint8_t number)
{
	for (size_t i = 0; i < room && list[i] != number; i++) {
		if (!list[i]) {
			list[i] = number;
			return;
		}
	}
}

static void add_source(struct vpmu_insn *flow, uint8_t number)
{
	add_once(flow->sources, sizeof(flow->sources), number);
}

static void add_result(struct vpmu_insn *flow, uint8_t number)
{
	add_once(flow->results, sizeof(flow->results), number);
}

/* The stack pointer of a push or pop, or a string's pointers: their steps wait for no data. */
static bool is_stepped_pointer(const struct instruction *insn, const ZydisDecodedOperand *operand)
{
	uint8_t number = number_of(operand->reg.value);

	if (operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN)
		return false;
	if (is_string(insn))
		return number == number_of(ZYDIS_REGISTER_RSI) ||
		       number == number_of(ZYDIS_REGISTER_RDI);
	return number == number_of(ZYDIS_REGISTER_RSP);
}

/* An SSE instruction that writes part of its register keeps the rest, unless it is one of these. */
static bool clears_the_rest(const struct instruction *insn)
{
	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_MOVSS:
	case ZYDIS_MNEMONIC_MOVSD:
		return insn->load;
	case ZYDIS_MNEMONIC_MOVD:
	case ZYDIS_MNEMONIC_MOVQ:
	case ZYDIS_MNEMONIC_MOVQ2DQ:
	case ZYDIS_MNEMONIC_CVTPD2PS:
	case ZYDIS_MNEMONIC_CVTPD2DQ:
	case ZYDIS_MNEMONIC_CVTTPD2DQ:
		return true;
	default:
		return insn->info.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY;
	}
}

static bool is_read(const struct instruction *insn, const ZydisDecodedOperand *operand)
{
	if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
		return true;
	if (register_class(operand) == ZYDIS_REGCLASS_XMM)
		return operand->size < 128 && !clears_the_rest(insn);
	return is_narrow_register(operand);
}

static void add_operands(const struct instruction *insn, struct vpmu_insn *flow)
{
	for (unsigned int i = 0; i < insn->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &insn->operands[i];
		uint8_t number;

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		number = number_of(operand->reg.value);
		if (!number || is_stepped_pointer(insn, operand))
			continue;
		if (is_read(insn, operand))
			add_source(flow, number);
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			add_result(flow, number);
	}
}

static bool is_below_x87_top(const ZydisDecodedOperand *operand)
{
	return register_class(operand) == ZYDIS_REGCLASS_X87 &&
	       operand->reg.value != ZYDIS_REGISTER_ST0;
}

static bool is_x87_result(const ZydisDecodedOperand *operand)
{
	return register_class(operand) == ZYDIS_REGCLASS_X87 &&
	       (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
}

/*
 * One instruction does not show how deep the x87 stack is. So a load, and work on the top alone,
 * leave the rest as it is. What reaches below joins the two, since a pop may bring its result to
 * the top, and a push may move it down.
 */
static void join_x87_stack(const struct instruction *insn, struct vpmu_insn *flow)
{
	bool only_pops = insn->info.mnemonic == ZYDIS_MNEMONIC_FSTP && !insn->store;

	if (!only_pops && !has_operand(insn, is_below_x87_top))
		return;
	add_source(flow, X86_X87_TOP);
	add_source(flow, X86_X87_REST);
	if (has_operand(insn, is_x87_result)) {
		add_result(flow, X86_X87_TOP);
		add_result(flow, X86_X87_REST);
	}
}

/*
 * CF has no register of its own, which would be a third result of every ADD. So INC and DEC cut a
 * chain of carries. If they read the flags, a loop's counter would wait for the loop's data.
 */
static void add_flags(const struct instruction *insn, struct vpmu_insn *flow)
{
	const ZydisAccessedFlags *flags = insn->info.cpu_flags;

	if (!flags)
		return;
	/* Its chain is made to run beside that of ADCX. */
	if (insn->info.mnemonic == ZYDIS_MNEMONIC_ADOX) {
		add_source(flow, X86_OVERFLOW);
		add_result(flow, X86_OVERFLOW);
		return;
	}
	/* A REP tests only the flags that it has set itself. */
	if ((flags->tested & ARITHMETIC_FLAGS) && !is_string(insn))
		add_source(flow, X86_FLAGS);
	if (flags->tested == ZYDIS_CPUFLAG_OF && insn->info.meta.category == ZYDIS_CATEGORY_SETCC)
		add_source(flow, X86_OVERFLOW);
	if ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & ARITHMETIC_FLAGS)
		add_result(flow, X86_FLAGS);
}

static void add_registers(const struct instruction *insn, struct vpmu_insn *flow)
{
	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return;
	case ZYDIS_MNEMONIC_LEAVE:
		add_result(flow, number_of(ZYDIS_REGISTER_RBP));
		return;
	case ZYDIS_MNEMONIC_LEA:
		add_source(flow, number_of(insn->operands[1].mem.base));
		add_source(flow, number_of(insn->operands[1].mem.index));
		break;
	default:
		break;
	}
	join_x87_stack(insn, flow);
	add_operands(insn, flow);
	add_flags(insn, flow);
}

static bool has_equal_sources(const struct instruction *insn)
{
	const ZydisDecodedOperand *last;

	if (insn->info.operand_count_visible < 2)
		return false;
	last = &insn->operands[insn->info.operand_count_visible - 1];
	return last[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last[-1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	       last[0].reg.value == last[-1].reg.value && !is_narrow_register(last);
}

/* Some results do not depend on the sources if those are the same register, and cores know it. */
static void apply_idioms(const struct instruction *insn, struct vpmu_insn *flow)
{
	if (!has_equal_sources(insn))
		return;
	/* clang-format off */
	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_XOR:
	case ZYDIS_MNEMONIC_SUB:
	CASE_SSE_OR_AVX(PXOR): CASE_SSE_OR_AVX(XORPS): CASE_SSE_OR_AVX(XORPD):
	CASE_SSE_OR_AVX(PSUBB): CASE_SSE_OR_AVX(PSUBW):
	CASE_SSE_OR_AVX(PSUBD): CASE_SSE_OR_AVX(PSUBQ):
	CASE_SSE_OR_AVX(PSUBSB): CASE_SSE_OR_AVX(PSUBSW):
	CASE_SSE_OR_AVX(PSUBUSB): CASE_SSE_OR_AVX(PSUBUSW):
	CASE_SSE_OR_AVX(PCMPGTB): CASE_SSE_OR_AVX(PCMPGTW):
	CASE_SSE_OR_AVX(PCMPGTD): CASE_SSE_OR_AVX(PCMPGTQ):
		flow->op = VPMU_OP_NONE;
		flow->sources[0] = X86_NO_REGISTER;
		break;
	CASE_SSE_OR_AVX(PCMPEQB): CASE_SSE_OR_AVX(PCMPEQW):
	CASE_SSE_OR_AVX(PCMPEQD): CASE_SSE_OR_AVX(PCMPEQQ):
		flow->sources[0] = X86_NO_REGISTER;
		break;
	default:
		break;
	}
	/* clang-format on */
}

static bool is_vector_data(const ZydisDecodedOperand *operand)
{
	return is_vector_register(operand) || operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT32 ||
	       operand->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
}

/* Any register but a general one and the flags: a branch has RIP, for example. */
static bool is_special_register(const ZydisDecodedOperand *operand)
{
	uint8_t number;

	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    register_class(operand) == ZYDIS_REGCLASS_FLAGS)
		return false;
	number = number_of(operand->reg.value);
	return number < X86_GENERAL || number >= X86_FLAGS;
}

static struct vpmu_operand access_of(const struct instruction *insn,
				     const ZydisDecodedOperand *operand)
{
	struct vpmu_operand access = { 0 };
	unsigned int bytes;

	if (!operand)
		return access;
	bytes = operand->size / 8;
	access.size = !bytes ? 1 : bytes < MAX_OPERAND_BYTES ? bytes : MAX_OPERAND_BYTES;
	access.base = number_of(operand->mem.base);
	access.index = number_of(operand->mem.index);
	access.is_scaled = operand->mem.scale > 1;
	access.extends_sign = insn->info.mnemonic == ZYDIS_MNEMONIC_MOVSX ||
			      insn->info.mnemonic == ZYDIS_MNEMONIC_MOVSXD;
	access.is_vector = is_x87(insn) || has_operand(insn, is_vector_data);
	access.may_rename = (bytes == 4 || bytes == 8) && access.base && !access.index &&
			    !(insn->info.attributes & ZYDIS_ATTRIB_HAS_SEGMENT) &&
			    !access.is_vector && !is_string(insn) &&
			    !has_operand(insn, is_special_register);
	return access;
}

static enum vpmu_fusion fusion_of(const struct instruction *insn)
{
	if (insn->store || (insn->load && insn->info.raw.imm[0].size) ||
	    (insn->info.attributes & ZYDIS_ATTRIB_IS_RELATIVE))
		return VPMU_FUSES_NEVER;
	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_CMP:
	case ZYDIS_MNEMONIC_TEST:
		return VPMU_FUSES_AS_COMPARISON;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_AND:
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		return VPMU_FUSES_AS_ARITHMETIC;
	default:
		return VPMU_FUSES_NEVER;
	}
}

struct vpmu_insn x86_dataflow(const struct instruction *insn)
{
	struct vpmu_insn flow = {
		.op = x86_operation(insn),
		.fusion = fusion_of(insn),
		.load = access_of(insn, insn->load),
		.store = access_of(insn, insn->store),
	};

	add_registers(insn, &flow);
	apply_idioms(insn, &flow);
	if (flow.op == VPMU_OP_STRING_COPY)
		add_result(&flow, flow.store.base);
	return flow;
}
