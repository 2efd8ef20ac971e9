// SPDX-License-Identifier: MIT
/* Which SSE and AVX instructions are floating-point arithmetic, and how much of it. */
#include "models/x86/cost/float.h"

struct arithmetic {
	unsigned int operations; /* on each element */
	bool is_scalar, is_double;
};

static struct arithmetic two_byte_arithmetic(const struct insn *insn)
{
	switch (insn->opcode) {
	case 0x51 ... 0x53: /* SQRT, RSQRT, RCP */
	case 0x58 ... 0x59: /* ADD, MUL */
	case 0x5c ... 0x5f: /* SUB, MIN, DIV, MAX */
		return (struct arithmetic){ 1, insn->repeat,
					    insn->repeat ? insn->repeat == 0xf2 :
							   insn->operand_size };
	case 0x7c ... 0x7d: /* HADD, HSUB */
	case 0xd0: /* ADDSUB */
		return (struct arithmetic){ 1, false, !insn->repeat };
	default:
		return (struct arithmetic){ 0 };
	}
}

static struct arithmetic arithmetic_of(const struct insn *insn)
{
	unsigned int row = insn->opcode >> 4, column = insn->opcode & 15;

	if (insn->map == MAP_0F)
		return two_byte_arithmetic(insn);
	/* Fused multiply-add: from column 9 on, the odd ones are scalar. */
	if (insn->map == MAP_0F38 && insn->vex && row >= 0x9 && row <= 0xb && column >= 6)
		return (struct arithmetic){ 2, column >= 9 && (column & 1), insn->vex_w };
	/* DPPS, DPPD */
	if (insn->map == MAP_0F3A && row == 4 && column <= 1)
		return (struct arithmetic){ 2, false, column };
	return (struct arithmetic){ 0 };
}

/* Intel's events have these. AMD's have only sums, products, quotients and roots. */
static bool is_minimum_or_maximum(const struct insn *insn)
{
	return insn->map == MAP_0F && (insn->opcode == 0x5d || insn->opcode == 0x5f);
}

void x86_add_float(const struct insn *insn, struct vpmu_cost *cost)
{
	struct arithmetic arithmetic = arithmetic_of(insn);
	enum vpmu_event as_double = VPMU_EVENT_FP_SCALAR_DOUBLE;
	unsigned int elements = 1;

	if (!arithmetic.operations)
		return;
	if (!arithmetic.is_scalar) {
		as_double = insn->vex_l ? VPMU_EVENT_FP_256_DOUBLE : VPMU_EVENT_FP_128_DOUBLE;
		elements = (insn->vex_l ? 32 : 16) / (arithmetic.is_double ? 8 : 4);
	}
	cost->float_kind = as_double + !arithmetic.is_double;
	cost->float_count = arithmetic.operations;
	cost->flops = is_minimum_or_maximum(insn) ? 0 : arithmetic.operations * elements;
}
