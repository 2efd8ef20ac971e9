// SPDX-License-Identifier: MIT
#include "arch/x86/decode/respell.h"

#include <string.h>

enum {
	ESCAPE = 0x0f,
	REX = 0x40,
	OPERAND_SIZE = 0x66,
	VEX3 = 0xc4,
	VEX2 = 0xc5,
	LOCK = 0xf0,
	REPNE = 0xf2,
	REP = 0xf3,
};

enum {
	MAP_0F = 1,
	MAP_0F38,
	MAP_0F3A
};

/* In VEX's last byte. All ones stand for no register. */
#define VEX_REGISTER 0x78

/* ModRM, SIB, a displacement and an immediate. */
#define MAX_OPERAND_BYTES 10

static bool is_lock_or_repeat(uint8_t byte)
{
	return byte == LOCK || byte == REPNE || byte == REP;
}

static bool is_prefix(uint8_t byte, bool code64)
{
	return is_lock_or_repeat(byte) || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 ||
	       (code64 && (byte & 0xf0) == REX);
}

static void respell_vex(const uint8_t *vex, bool code64, uint8_t *out)
{
	static const uint8_t implied_prefixes[] = { 0, OPERAND_SIZE, REP, REPNE };
	bool is_long = vex[0] == VEX3;
	unsigned int map = is_long ? vex[1] & 0x1f : MAP_0F;
	uint8_t last = vex[1 + is_long], opcode = vex[2 + is_long];
	uint8_t prefix = implied_prefixes[last & 3];

	/* RORX exists only with VEX. */
	if (map == MAP_0F3A && opcode == 0xf0) {
		memcpy(out, vex, 4 + MAX_OPERAND_BYTES);
		out[2] |= VEX_REGISTER;
		return;
	}
	/* CMPccXADD is newer than Zydis 4.0, and uses memory as XADD does. */
	if (map == MAP_0F38 && (opcode & 0xf0) == 0xe0) {
		map = MAP_0F;
		opcode = 0xc1;
		prefix = 0;
	}
	if (prefix)
		*out++ = prefix;
	if (code64)
		*out++ = REX | (is_long ? (last >> 4 & 8) | (~vex[1] >> 5 & 7) : ~vex[1] >> 5 & 4);
	*out++ = ESCAPE;
	if (map != MAP_0F)
		*out++ = map == MAP_0F38 ? 0x38 : 0x3a;
	*out++ = opcode;
	memcpy(out, vex + 3 + is_long, MAX_OPERAND_BYTES);
}

struct spelling x86_respell(const struct spelling *refused, bool code64)
{
	struct spelling plain = { .dropped_lock = refused->dropped_lock };
	const uint8_t *in = refused->bytes;
	uint8_t *out = plain.bytes;
	bool keeps_operand_size = false;

	/* The operand-size prefix goes last, as it may be part of the opcode. */
	for (size_t i = 0; is_prefix(in[i], code64); i++)
		keeps_operand_size |= is_lock_or_repeat(in[i]);
	for (; is_prefix(*in, code64); in++) {
		plain.dropped_lock |= *in == LOCK;
		if (*in == OPERAND_SIZE ? keeps_operand_size : !is_lock_or_repeat(*in))
			*out++ = *in;
	}
	/* Outside 64-bit code these are LES and LDS, unless a register operand follows. */
	if ((*in == VEX3 || *in == VEX2) && (code64 || in[1] >= 0xc0))
		respell_vex(in, code64, out);
	else
		memcpy(out, in, refused->bytes + sizeof(refused->bytes) - in);
	return plain;
}
