// SPDX-License-Identifier: MIT
#include "arch/x86/decode/float.h"

/* For each element. */
struct arithmetic {
	unsigned int operations, flops;
};

static struct arithmetic arithmetic_of(const struct instruction *insn)
{
	if (insn->info.meta.category == ZYDIS_CATEGORY_VFMA)
		return (struct arithmetic){ 2, 2 };
	/* clang-format off */
	switch (insn->info.mnemonic) {
	CASE_SSE_OR_AVX(DPPS): CASE_SSE_OR_AVX(DPPD):
		return (struct arithmetic){ 2, 2 };
	CASE_ALL_FORMS(ADD): CASE_ALL_FORMS(SUB): CASE_ALL_FORMS(MUL): CASE_ALL_FORMS(DIV):
	CASE_ALL_FORMS(SQRT):
	CASE_SSE_OR_AVX(RCPSS): CASE_SSE_OR_AVX(RCPPS):
	CASE_SSE_OR_AVX(RSQRTSS): CASE_SSE_OR_AVX(RSQRTPS):
	CASE_SSE_OR_AVX(HADDPS): CASE_SSE_OR_AVX(HADDPD):
	CASE_SSE_OR_AVX(HSUBPS): CASE_SSE_OR_AVX(HSUBPD):
	CASE_SSE_OR_AVX(ADDSUBPS): CASE_SSE_OR_AVX(ADDSUBPD):
		return (struct arithmetic){ 1, 1 };
	/* Intel's events have these. AMD's have only sums, products, quotients and roots. */
	CASE_ALL_FORMS(MIN): CASE_ALL_FORMS(MAX):
		return (struct arithmetic){ 1, 0 };
	default:
		return (struct arithmetic){ 0 };
	}
	/* clang-format on */
}

/* Only the last source has the operation's own width: a scalar's other operands may be whole. */
static const ZydisDecodedOperand *last_source(const struct instruction *insn)
{
	const ZydisDecodedOperand *last = &insn->operands[insn->info.operand_count_visible - 1];

	return last->type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? last - 1 : last;
}

void x86_add_float(const struct instruction *insn, struct vpmu_cost *cost)
{
	struct arithmetic arithmetic = arithmetic_of(insn);
	const ZydisDecodedOperand *source;
	enum vpmu_event as_double;
	bool is_double;

	if (!arithmetic.operations)
		return;
	source = last_source(insn);
	is_double = source->element_type == ZYDIS_ELEMENT_TYPE_FLOAT64;
	as_double = source->size < 128	? VPMU_EVENT_FP_SCALAR_DOUBLE :
		    source->size == 128 ? VPMU_EVENT_FP_128_DOUBLE :
					  VPMU_EVENT_FP_256_DOUBLE;
	cost->float_kind = as_double + !is_double;
	cost->float_count = arithmetic.operations;
	cost->flops = arithmetic.flops * source->size / (is_double ? 64 : 32);
}
