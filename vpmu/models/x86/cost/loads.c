// SPDX-License-Identifier: MIT
/* Which x86 instructions read memory. Most that name it do, so the exceptions are listed. */
#include "models/x86/cost/loads.h"
#include "models/x86/cost/stores.h"

static bool one_byte_loads(const struct insn *insn)
{
	switch (insn->opcode) {
	case 0x07: /* POP of a segment */
	case 0x17:
	case 0x1f:
	case 0x58 ... 0x5f: /* POP */
	case 0x61: /* POPA */
	case 0x6e ... 0x6f: /* OUTS */
	case 0x8f: /* POP */
	case 0x9d: /* POPF */
	case 0xa0 ... 0xa1: /* MOV from an absolute address */
	case 0xa4 ... 0xa7: /* MOVS, CMPS */
	case 0xac ... 0xaf: /* LODS, SCAS */
	case 0xc2 ... 0xc3: /* RET */
	case 0xc9 ... 0xcb: /* LEAVE, RET far */
	case 0xcf: /* IRET */
	case 0xd7: /* XLAT */
		return true;
	case 0x62 ... 0x63: /* BOUND, MOVSXD */
	case 0x69: /* IMUL */
	case 0x6b:
	case 0x80 ... 0x87: /* arithmetic, TEST, XCHG */
	case 0x8a ... 0x8b: /* MOV */
	case 0x8e:
	case 0xc0 ... 0xc1: /* shifts */
	case 0xc4 ... 0xc5: /* LES, LDS */
	case 0xd0 ... 0xd3: /* shifts */
	case 0xf6 ... 0xf7: /* unary arithmetic */
	case 0xfe ... 0xff: /* INC, DEC, CALL, JMP, PUSH */
		return on_memory(insn);
	case 0xd8 ... 0xdf:
		return on_memory(insn) && !x87_stores(insn);
	default: /* the first four of each eight below 0x40 are arithmetic with a ModRM */
		return !(insn->opcode & 0xc4) && on_memory(insn);
	}
}

static bool two_byte_loads(const struct insn *insn)
{
	switch (insn->opcode) {
	case 0xa1: /* POP FS */
	case 0xa9: /* POP GS */
		return true;
	case 0x05 ... 0x0b: /* no memory operand */
	case 0x0e:
	case 0x20 ... 0x23:
	case 0x30 ... 0x37:
	case 0x77:
	case 0x80 ... 0x8f:
	case 0xa0:
	case 0xa2:
	case 0xa8:
	case 0xaa:
	case 0xc8 ... 0xcf:
	case 0x19 ... 0x1f: /* NOPs */
		return false;
	case 0x0d: /* PREFETCH, PREFETCHW: Intel counts prefetches among the loads */
		return on_memory(insn) && extension(insn) <= 1;
	case 0x18: /* PREFETCHNTA, PREFETCHT0 to T2 */
		return on_memory(insn) && extension(insn) <= 3;
	case 0x00: /* all but SLDT and STR */
		return on_memory(insn) && extension(insn) >= 2;
	case 0x01: /* LGDT, LIDT, LMSW */
		return on_memory(insn) && extension_in(insn, 0x4c);
	case 0xae: /* FXRSTOR, LDMXCSR, XRSTOR */
		return on_memory(insn) && extension_in(insn, 0x26);
	case 0xc7: /* CMPXCHG8B, XRSTORS */
		return on_memory(insn) && extension_in(insn, 0x0a);
	default:
		return on_memory(insn) && !x86_only_stores(insn);
	}
}

bool x86_loads(const struct insn *insn)
{
	if (insn->map == MAP_ONE_BYTE)
		return one_byte_loads(insn);
	if (insn->map == MAP_0F)
		return two_byte_loads(insn);
	return on_memory(insn) && !x86_only_stores(insn);
}

unsigned int vpmu_x86_extra_loads(const uint8_t *code, size_t length, bool code64)
{
	struct insn insn = x86_decode(code, length, code64);

	/* CMPS */
	if (insn.map == MAP_ONE_BYTE)
		return (insn.opcode & 0xfe) == 0xa6;
	/* Gathers. The odd ones have 64-bit indices, and W makes the data 64 bits. */
	if (insn.map == MAP_0F38 && insn.vex && (insn.opcode & 0xfc) == 0x90)
		return (insn.vex_l ? 32 : 16) / ((insn.opcode & 1) || insn.vex_w ? 8 : 4) - 1;
	return 0;
}
