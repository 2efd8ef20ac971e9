// SPDX-License-Identifier: MIT
#include "arch/x86/decode/instruction.h"

#include <string.h>

#include "arch/x86/decode/respell.h"

static bool decode(const uint8_t *bytes, unsigned int code_bits, struct instruction *insn)
{
	ZydisDecoder decoder;

	if (code_bits == 64)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (code_bits == 32)
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
	/* These extensions took over encodings of NOP, and count as that. */
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, false);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_CET, false);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_CLDEMOTE, false);
	return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, ZYDIS_MAX_INSTRUCTION_LENGTH,
						   &insn->info, insn->operands));
}

static bool decode_respelled(struct spelling spelling, unsigned int code_bits,
			     struct instruction *insn)
{
	for (int attempt = 0; attempt < MAX_RESPELLINGS; attempt++) {
		spelling = x86_respell(&spelling, code_bits == 64);
		if (!decode(spelling.bytes, code_bits, insn))
			continue;
		/* To AMD, LOCK turns CR0 into CR8. */
		if (spelling.dropped_lock)
			insn->info.attributes |= ZYDIS_ATTRIB_HAS_LOCK;
		insn->head_length = 0;
		return true;
	}
	return false;
}

static bool is_named_by_immediate(const ZydisDecodedOperand *operand)
{
	return operand->encoding == ZYDIS_OPERAND_ENCODING_IS4;
}

static size_t head_length(const struct instruction *insn)
{
	const ZydisDecodedInstructionRaw *raw = &insn->info.raw;

	/* These end with a byte that is an opcode, or a register. */
	if (insn->info.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
	    has_operand(insn, is_named_by_immediate))
		return insn->info.length;
	if (raw->disp.size)
		return raw->disp.offset;
	return raw->imm[0].size ? raw->imm[0].offset : insn->info.length;
}

/* Zydis gives these an operand in memory, but they move no data of the program's. */
static bool only_names_memory(const struct instruction *insn)
{
	switch (insn->info.meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
	case ZYDIS_CATEGORY_CLFLUSHOPT:
	case ZYDIS_CATEGORY_CLWB:
	case ZYDIS_CATEGORY_CET: /* QEMU has none, and takes one of its encodings for CLWB */
	case ZYDIS_CATEGORY_PREFETCHWT1:
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_SYSRET:
		return true;
	case ZYDIS_CATEGORY_PREFETCH: /* the rest of PREFETCHW's group is reserved */
		return insn->info.opcode == 0x0d && insn->info.raw.modrm.reg > 1;
	case ZYDIS_CATEGORY_INTERRUPT:
		return insn->info.mnemonic != ZYDIS_MNEMONIC_BOUND;
	default:
		return insn->info.mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
		       insn->info.mnemonic == ZYDIS_MNEMONIC_INVLPG;
	}
}

static void find_accesses(struct instruction *insn)
{
	insn->load = insn->store = NULL;
	if (only_names_memory(insn))
		return;
	for (unsigned int i = 0; i < insn->info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &insn->operands[i];

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
		    operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
			continue;
		if (!insn->load && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
			insn->load = operand;
		if (!insn->store && (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			insn->store = operand;
	}
	/* XSAVE reads its header only to update it. */
	if (insn->store && saves_or_restores_state(insn))
		insn->load = NULL;
}

bool x86_parse(const uint8_t *code, size_t length, unsigned int code_bits, struct instruction *insn)
{
	/* Padded, as vendors disagree on the length of a branch with an operand-size prefix. */
	struct spelling spelling = { 0 };

	if (!length)
		return false;
	if (length > ZYDIS_MAX_INSTRUCTION_LENGTH)
		length = ZYDIS_MAX_INSTRUCTION_LENGTH;
	memcpy(spelling.bytes, code, length);
	if (decode(spelling.bytes, code_bits, insn))
		insn->head_length = head_length(insn);
	else if (!decode_respelled(spelling, code_bits, insn))
		return false;
	/* With REX.B, QEMU runs it as an exchange with R8. */
	if (insn->info.mnemonic == ZYDIS_MNEMONIC_PAUSE &&
	    (insn->info.attributes & ZYDIS_ATTRIB_HAS_REX) && insn->info.raw.rex.B)
		insn->info.mnemonic = ZYDIS_MNEMONIC_NOP;
	find_accesses(insn);
	return true;
}
