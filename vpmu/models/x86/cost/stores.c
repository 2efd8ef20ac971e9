// SPDX-License-Identifier: MIT
/* Which x86 instructions write memory. */
#include "models/x86/cost/stores.h"

static bool one_byte_stores(const struct insn *insn)
{
	switch (insn->opcode) {
	case 0x06: /* PUSH of a segment */
	case 0x0e:
	case 0x16:
	case 0x1e:
	case 0x50 ... 0x57: /* PUSH */
	case 0x60: /* PUSHA */
	case 0x68: /* PUSH of a constant */
	case 0x6a:
	case 0x6c ... 0x6d: /* INS */
	case 0x9a: /* CALL far */
	case 0x9c: /* PUSHF */
	case 0xa2 ... 0xa5: /* MOV to an absolute address, MOVS */
	case 0xaa ... 0xab: /* STOS */
	case 0xc8: /* ENTER */
	case 0xe8: /* CALL */
		return true;
	case 0x86 ... 0x89: /* XCHG, MOV */
	case 0x8c:
	case 0x8f: /* POP */
	case 0xc0 ... 0xc1: /* shifts */
	case 0xc6 ... 0xc7: /* MOV of a constant */
	case 0xd0 ... 0xd3: /* shifts */
		return on_memory(insn);
	case 0x80 ... 0x83: /* arithmetic, but for CMP */
		return on_memory(insn) && extension(insn) != 7;
	case 0xd8 ... 0xdf:
		return on_memory(insn) && x87_stores(insn);
	case 0xf6 ... 0xf7: /* NOT, NEG */
		return on_memory(insn) && extension_in(insn, 0x0c);
	case 0xfe ... 0xff: /* INC and DEC; CALL and PUSH */
		return (on_memory(insn) && extension_in(insn, 0x03)) || extension_in(insn, 0x4c);
	default: /* the first two of each eight below CMP's are arithmetic on their ModRM */
		return insn->opcode < 0x38 && !(insn->opcode & 6) && on_memory(insn);
	}
}

bool x86_only_stores(const struct insn *insn)
{
	uint8_t opcode = insn->opcode;

	/* Masked moves, and MOVBE, which with F2 is CRC32. */
	if (insn->map == MAP_0F38)
		return opcode == 0x2e || opcode == 0x2f || opcode == 0x8e ||
		       (opcode == 0xf1 && insn->repeat != 0xf2);
	/* Extractions, and VCVTPS2PH. */
	if (insn->map == MAP_0F3A)
		return (opcode >= 0x14 && opcode <= 0x17) || opcode == 0x19 || opcode == 0x1d ||
		       opcode == 0x39;
	switch (opcode) {
	case 0x11: /* vector and non-temporal moves */
	case 0x13:
	case 0x17:
	case 0x29:
	case 0x2b:
	case 0x7f:
	case 0xc3:
	case 0xd6:
	case 0xe7:
	case 0x90 ... 0x9f: /* SETcc */
		return true;
	case 0x7e: /* MOVD; with F3 it is MOVQ, which loads */
		return insn->repeat != 0xf3;
	default:
		return false;
	}
}

static bool two_byte_stores(const struct insn *insn)
{
	switch (insn->opcode) {
	case 0xa0: /* PUSH FS */
	case 0xa8: /* PUSH GS */
	case 0xf7: /* MASKMOV */
		return true;
	case 0xa4 ... 0xa5: /* SHLD */
	case 0xab ... 0xad: /* BTS, SHRD */
	case 0xb0 ... 0xb1: /* CMPXCHG */
	case 0xb3: /* BTR */
	case 0xbb: /* BTC */
	case 0xc0 ... 0xc1: /* XADD */
		return on_memory(insn);
	case 0x00: /* SLDT, STR */
		return on_memory(insn) && extension_in(insn, 0x03);
	case 0x01: /* SGDT, SIDT, SMSW */
		return on_memory(insn) && extension_in(insn, 0x13);
	case 0xae: /* FXSAVE, STMXCSR, XSAVE, XSAVEOPT; with 66 the last is CLWB */
		return on_memory(insn) && extension_in(insn, 0x59) && !insn->operand_size;
	case 0xba: /* BTS, BTR, BTC */
		return on_memory(insn) && extension(insn) >= 5;
	case 0xc7: /* CMPXCHG8B, XSAVEC, XSAVES */
		return on_memory(insn) && extension_in(insn, 0x32);
	default:
		return on_memory(insn) && x86_only_stores(insn);
	}
}

bool x86_stores(const struct insn *insn)
{
	if (insn->map == MAP_ONE_BYTE)
		return one_byte_stores(insn);
	if (insn->map == MAP_0F)
		return two_byte_stores(insn);
	return on_memory(insn) && x86_only_stores(insn);
}
