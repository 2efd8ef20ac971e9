/* SPDX-License-Identifier: MIT */
/* As much of an x86 instruction as tells what kind it is. */
#ifndef VPMU_UARCH_X86_INSN_H
#define VPMU_UARCH_X86_INSN_H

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
	bool vex;
};

struct insn x86_decode(const uint8_t *code, size_t length, bool code64);

static inline unsigned int extension(const struct insn *insn)
{
	return insn->modrm >> 3 & 7;
}

static inline bool on_memory(const struct insn *insn)
{
	return insn->modrm < 0xc0;
}

/* Whether it reads an operand, the stack or a string from memory. */
bool x86_loads(const struct insn *insn);

#endif
