// SPDX-License-Identifier: MIT
#include <string.h>

#include "kvm/instruction.h"

#define ESCAPE 0x0f
#define REX_B 0x1u

struct reader {
	uint8_t bytes[MAX_INSTRUCTION_BYTES];
	size_t allowed; /* by the segment */
	size_t mapped, used;
};

static size_t bytes_allowed(const struct guest *guest, const struct kvm_segment *cs, uint64_t rip)
{
	size_t size = MAX_INSTRUCTION_BYTES;

	while (size && (cs->l ? !guest_is_canonical(guest, rip) ||
					!guest_is_canonical(guest, rip + size - 1) :
				rip + size - 1 > cs->limit))
		size--;
	return size;
}

/* Past the end it gives 0, which is part of none of our instructions' opcodes. */
static uint8_t next_byte(struct reader *reader)
{
	return reader->used++ < reader->mapped ? reader->bytes[reader->used - 1] : 0;
}

/* LOCK is not among them: it would have raised #UD. */
static bool is_legacy_prefix(uint8_t byte)
{
	static const uint8_t prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64,
					    0x65, 0x66, 0x67, 0xf2, 0xf3 };

	return memchr(prefixes, byte, sizeof(prefixes));
}

static void decode(struct reader *reader, bool code64, struct instruction *instruction)
{
	uint8_t byte, rex = 0;

	/* A REX counts only right before the opcode. */
	while (is_legacy_prefix(byte = next_byte(reader)) || (code64 && (byte & 0xf0) == 0x40))
		rex = is_legacy_prefix(byte) ? 0 : byte;
	if (byte == 0xf1)
		instruction->operation = OPERATION_INT1;
	if (byte != ESCAPE)
		return;

	byte = next_byte(reader);
	if (byte == 0x33) {
		instruction->operation = OPERATION_RDPMC;
	} else if (byte == 0x21 || byte == 0x23) {
		uint8_t modrm = next_byte(reader);

		instruction->operation =
			byte == 0x21 ? OPERATION_MOVE_FROM_DEBUG : OPERATION_MOVE_TO_DEBUG;
		instruction->debug_register = field(modrm, 3, 3);
		instruction->general_register = field(modrm, 0, 3) | (rex & REX_B) << 3;
	}
}

struct instruction instruction_at(const struct guest *guest, const struct kvm_segment *cs,
				  uint64_t rip)
{
	struct reader reader = { .allowed = bytes_allowed(guest, cs, rip) };
	struct instruction instruction = { .operation = OPERATION_OTHER };

	/* It may end where its page does. */
	reader.mapped = guest_read_some(guest, cs->l ? rip : (uint32_t)(cs->base + rip),
					reader.bytes, reader.allowed);
	decode(&reader, cs->l, &instruction);
	if (reader.used > reader.mapped)
		instruction.operation =
			reader.mapped < reader.allowed ? OPERATION_UNREADABLE : OPERATION_OTHER;
	instruction.next_rip = cs->l ? rip + reader.used : (uint32_t)(rip + reader.used);
	return instruction;
}
