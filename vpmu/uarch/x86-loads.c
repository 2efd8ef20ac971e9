// SPDX-License-Identifier: MIT
/* Which x86 instructions read memory. Most that name it do, so the exceptions are listed. */
#include "uarch/x86-insn.h"

/* Whether the opcode extension is among the bits of @set. */
static bool extension_in(const struct insn *insn, unsigned int set)
{
	return set >> extension(insn) & 1;
}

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
	case 0xd8 ... 0xdf: /* x87: the odd opcodes store with extensions 1, 2, 3, 6 and 7 */
		return on_memory(insn) && !((insn->opcode & 1) && extension_in(insn, 0xce));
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
	case 0x0d: /* prefetches and NOPs */
	case 0x18 ... 0x1f:
	case 0x11: /* vector and non-temporal stores */
	case 0x13:
	case 0x17:
	case 0x29:
	case 0x2b:
	case 0x7f:
	case 0xc3:
	case 0xd6:
	case 0xe7:
	case 0x90 ... 0x9f: /* SETcc */
		return false;
	case 0x7e: /* MOVD stores; with F3 it is MOVQ, which loads */
		return on_memory(insn) && insn->repeat == 0xf3;
	case 0x00: /* all but SLDT and STR */
		return on_memory(insn) && extension(insn) >= 2;
	case 0x01: /* LGDT, LIDT, LMSW */
		return on_memory(insn) && extension_in(insn, 0x4c);
	case 0xae: /* FXRSTOR, LDMXCSR, XRSTOR */
		return on_memory(insn) && extension_in(insn, 0x26);
	case 0xc7: /* CMPXCHG8B, XRSTORS */
		return on_memory(insn) && extension_in(insn, 0x0a);
	default:
		return on_memory(insn);
	}
}

static bool three_byte_stores(const struct insn *insn)
{
	uint8_t opcode = insn->opcode;

	/* Masked moves, and MOVBE, which with F2 is CRC32. */
	if (insn->map == MAP_0F38)
		return opcode == 0x2e || opcode == 0x2f || opcode == 0x8e ||
		       (opcode == 0xf1 && insn->repeat != 0xf2);
	/* Extractions, and VCVTPS2PH. */
	return (opcode >= 0x14 && opcode <= 0x17) || opcode == 0x19 || opcode == 0x1d ||
	       opcode == 0x39;
}

bool x86_loads(const struct insn *insn)
{
	if (insn->map == MAP_ONE_BYTE)
		return one_byte_loads(insn);
	if (insn->map == MAP_0F)
		return two_byte_loads(insn);
	return on_memory(insn) && !three_byte_stores(insn);
}
