// SPDX-License-Identifier: MIT
#include "models/x86/cost/decode.h"

struct reader {
	const uint8_t *next;
	size_t left;
};

static uint8_t peek(const struct reader *reader)
{
	return reader->left ? *reader->next : 0;
}

static uint8_t take(struct reader *reader)
{
	if (!reader->left)
		return 0;
	reader->left--;
	return *reader->next++;
}

static bool is_legacy_prefix(uint8_t byte)
{
	return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 || byte == 0xf2 ||
	       byte == 0xf3;
}

static void read_prefixes(struct reader *reader, bool code64, struct insn *insn)
{
	while (is_legacy_prefix(peek(reader)) || (code64 && (peek(reader) & 0xf0) == 0x40)) {
		uint8_t prefix = take(reader);

		insn->lock |= prefix == 0xf0;
		insn->operand_size |= prefix == 0x66;
		insn->rex_b = (prefix & 0xf1) == 0x41;
		if (prefix == 0xf2 || prefix == 0xf3)
			insn->repeat = prefix;
	}
}

static void read_vex(struct reader *reader, struct insn *insn)
{
	static const uint8_t implied_repeat[] = { 0, 0, 0xf3, 0xf2 };
	uint8_t last, implied;

	insn->vex = true;
	insn->map = insn->opcode == 0xc4 ? (enum map)(take(reader) & 3) : MAP_0F;
	last = take(reader);
	insn->vex_w = insn->opcode == 0xc4 && (last & 0x80);
	insn->vex_l = last & 4;
	implied = last & 3;
	insn->operand_size = implied == 1;
	insn->repeat = implied_repeat[implied];
	insn->opcode = take(reader);
}

struct insn x86_decode(const uint8_t *code, size_t length, bool code64)
{
	struct reader reader = { code, length };
	struct insn insn = { 0 };

	read_prefixes(&reader, code64, &insn);
	insn.opcode = take(&reader);
	/* Outside 64-bit code these are LES and LDS, unless a register operand follows. */
	if ((insn.opcode & 0xfe) == 0xc4 && (code64 || peek(&reader) >= 0xc0)) {
		read_vex(&reader, &insn);
	} else if (insn.opcode == 0x0f) {
		insn.map = MAP_0F;
		insn.opcode = take(&reader);
		if (insn.opcode == 0x38 || insn.opcode == 0x3a) {
			insn.map = insn.opcode == 0x38 ? MAP_0F38 : MAP_0F3A;
			insn.opcode = take(&reader);
		}
	}
	insn.modrm = peek(&reader);
	return insn;
}
