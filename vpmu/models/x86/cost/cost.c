// SPDX-License-Identifier: MIT
/* The x86 cost model: which instructions branch, and how many cycles each is said to take. */
#include "models/x86/cost/float.h"
#include "models/x86/cost/loads.h"
#include "models/x86/cost/stores.h"
#include <vpmu/private/costs.h>

static struct vpmu_cost plain(uint32_t cycles)
{
	return (struct vpmu_cost){ .cycles = cycles };
}

static struct vpmu_cost conditional(void)
{
	return (struct vpmu_cost){ .flow = VPMU_FLOW_CONDITIONAL, .cycles = SIMPLE };
}

static struct vpmu_cost branch(enum vpmu_event kind)
{
	return (struct vpmu_cost){
		.flow = VPMU_FLOW_BRANCH,
		.branch = kind,
		.cycles = kind == VPMU_EVENT_FAR_BRANCHES ? FAR_TRANSFER : SIMPLE,
	};
}

static struct vpmu_cost string(const struct insn *insn, uint32_t cycles)
{
	if (!insn->repeat)
		return plain(cycles);
	return (struct vpmu_cost){
		.flow = VPMU_FLOW_REPEAT,
		.cycles = REPEAT_SETUP,
		.iteration_cycles = cycles,
	};
}

static uint32_t x87_cycles(const struct insn *insn)
{
	/* F2XM1, FYL2X, FPTAN, FPATAN, FPREM, FYL2XP1, FSINCOS, FSIN, FCOS: D9 F0 plus the bit. */
	const unsigned int transcendental = 0xcb0f;
	bool divides = !(insn->opcode & 1) && extension(insn) >= 6;

	if (insn->opcode == 0xd9 && insn->modrm >= 0xf0 &&
	    (transcendental >> (insn->modrm & 15) & 1))
		return MICROCODED;
	return divides || (insn->opcode == 0xd9 && insn->modrm == 0xfa) ? FLOAT_DIVIDE : SIMPLE;
}

static struct vpmu_cost group_ff_cost(const struct insn *insn)
{
	switch (extension(insn)) {
	case 2:
		return branch(VPMU_EVENT_INDIRECT_CALLS);
	case 4:
		return branch(VPMU_EVENT_INDIRECT_JUMPS);
	case 3:
	case 5:
		return branch(VPMU_EVENT_FAR_BRANCHES);
	default:
		return plain(SIMPLE);
	}
}

static struct vpmu_cost one_byte_cost(const struct insn *insn)
{
	switch (insn->opcode) {
	case 0x70 ... 0x7f: /* Jcc */
	case 0xe0 ... 0xe3: /* LOOPcc, JrCXZ */
		return conditional();
	case 0xe8:
		return branch(VPMU_EVENT_DIRECT_CALLS);
	case 0xe9:
	case 0xeb:
		return branch(VPMU_EVENT_DIRECT_JUMPS);
	case 0xc2 ... 0xc3:
		return branch(VPMU_EVENT_RETURNS);
	case 0x9a: /* CALL far */
	case 0xca ... 0xcd: /* RET far, INT3, INT */
	case 0xcf: /* IRET */
	case 0xea: /* JMP far */
		return branch(VPMU_EVENT_FAR_BRANCHES);
	case 0xff:
		return group_ff_cost(insn);
	case 0xa4 ... 0xa7: /* MOVS, CMPS */
	case 0xaa ... 0xaf: /* STOS, LODS, SCAS */
		return string(insn, SIMPLE);
	case 0x6c ... 0x6f: /* INS, OUTS */
		return string(insn, MICROCODED);
	case 0xe4 ... 0xe7: /* IN, OUT */
	case 0xec ... 0xef:
		return plain(MICROCODED);
	case 0x69: /* IMUL */
	case 0x6b:
		return plain(MULTIPLY);
	case 0xf6 ... 0xf7: /* MUL and IMUL are extensions 4 and 5, DIV and IDIV 6 and 7 */
		return plain(extension(insn) >= 6 ? DIVIDE :
			     extension(insn) >= 4 ? MULTIPLY :
						    SIMPLE);
	case 0x86 ... 0x87: /* XCHG */
		return plain(on_memory(insn) ? ATOMIC : SIMPLE);
	case 0x90:
		return plain(insn->repeat == 0xf3 && !insn->rex_b ? PAUSE : SIMPLE);
	case 0xd8 ... 0xdf:
		return plain(x87_cycles(insn));
	default:
		return plain(SIMPLE);
	}
}

/* 0F AE: the fences, and saving and restoring extended state. */
static uint32_t group_ae_cycles(const struct insn *insn)
{
	if (insn->vex || insn->repeat || insn->operand_size)
		return SIMPLE;
	if (!on_memory(insn))
		return extension(insn) >= 5 ? ATOMIC : SIMPLE;
	return extension(insn) <= 1 || (extension(insn) >= 4 && extension(insn) <= 6) ? MICROCODED :
											SIMPLE;
}

static struct vpmu_cost two_byte_cost(const struct insn *insn)
{
	switch (insn->opcode) {
	case 0x80 ... 0x8f: /* Jcc */
		return conditional();
	case 0x05: /* SYSCALL */
	case 0x07: /* SYSRET */
	case 0x34 ... 0x35: /* SYSENTER, SYSEXIT */
		return branch(VPMU_EVENT_FAR_BRANCHES);
	case 0x20 ... 0x23: /* MOV with a control or debug register */
	case 0x30: /* WRMSR */
	case 0x32: /* RDMSR */
	case 0xa2: /* CPUID */
		return plain(MICROCODED);
	case 0x31: /* RDTSC */
	case 0x33: /* RDPMC */
		return plain(READ_COUNTER);
	case 0x01: /* F9 is RDTSCP */
		return plain(insn->modrm == 0xf9 ? READ_COUNTER : SIMPLE);
	case 0x51: /* SQRT */
	case 0x5e: /* DIV */
		return plain(FLOAT_DIVIDE);
	case 0xaf: /* IMUL */
		return plain(MULTIPLY);
	case 0xae:
		return plain(group_ae_cycles(insn));
	case 0xc7: /* XRSTORS, XSAVEC and XSAVES are extensions 3 to 5 */
		return plain(extension(insn) >= 3 && extension(insn) <= 5 ? MICROCODED : SIMPLE);
	default:
		return plain(SIMPLE);
	}
}

static struct vpmu_cost cost_of(const struct insn *insn)
{
	if (insn->lock)
		return plain(ATOMIC);
	if (insn->map == MAP_ONE_BYTE)
		return one_byte_cost(insn);
	if (insn->map == MAP_0F)
		return two_byte_cost(insn);
	/* MULX */
	if (insn->map == MAP_0F38 && insn->vex && insn->opcode == 0xf6)
		return plain(MULTIPLY);
	return plain(SIMPLE);
}

struct vpmu_cost vpmu_x86_cost(const uint8_t *code, size_t length, bool code64)
{
	struct insn insn = x86_decode(code, length, code64);
	struct vpmu_cost cost = cost_of(&insn);

	cost.loads = x86_loads(&insn);
	cost.stores = x86_stores(&insn);
	x86_add_float(&insn, &cost);
	return cost;
}
