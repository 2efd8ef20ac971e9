/* SPDX-License-Identifier: MIT */
/* As much of an x86 instruction as tells what kind it is. */
#ifndef VPMU_MODELS_X86_COST_DECODE_H
#define VPMU_MODELS_X86_COST_DECODE_H

#include <vpmu/cost.h>

enum map {
	MAP_ONE_BYTE,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A,
};

struct insn {
	enum map map;
	uint8_t opcode;
	uint8_t modrm; /* the byte after the opcode, whether or not it is one */
	uint8_t repeat; /* the last of the prefixes F2 and F3, or 0 */
	bool lock;
	bool operand_size;
	bool rex_b;
	bool vex, vex_l, vex_w;
};

struct insn x86_decode(const uint8_t *code, size_t length, bool code64);

static inline unsigned int extension(const struct insn *insn)
{
	return insn->modrm >> 3 & 7;
}

/* Whether the opcode extension is among the bits of @set. */
static inline bool extension_in(const struct insn *insn, unsigned int set)
{
	return set >> extension(insn) & 1;
}

static inline bool on_memory(const struct insn *insn)
{
	return insn->modrm < 0xc0;
}

/* For an x87 instruction on memory: the odd opcodes store with extensions 1, 2, 3, 6 and 7. */
static inline bool x87_stores(const struct insn *insn)
{
	return (insn->opcode & 1) && extension_in(insn, 0xce);
}

#endif
