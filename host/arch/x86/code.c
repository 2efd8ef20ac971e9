// SPDX-License-Identifier: MIT
#include <Zydis/Zydis.h>
#include "arch/x86/code.h"

#define SHORT_STUB 8
#define LONG_STUB 16

struct decoded {
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const uint8_t *code, size_t size, bool is_32_bit, struct decoded *decoded)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder,
			 is_32_bit ? ZYDIS_MACHINE_MODE_LEGACY_32 : ZYDIS_MACHINE_MODE_LONG_64,
			 is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&decoder, code, size, &decoded->insn, decoded->operands));
}

/* Where a branch leads, or the slot that it reads; or 0. */
static uint64_t target_of(const struct decoded *decoded, uint64_t address)
{
	ZyanU64 target;

	return decoded->insn.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE &&
			       ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(
				       &decoded->insn, decoded->operands, address, &target)) ?
		       target :
		       0;
}

/* A short one is a jump through its slot, and then padding. */
size_t x86_read_stub(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot)
{
	struct decoded decoded;
	size_t at = 0;

	for (; at < SHORT_STUB && decode(code + at, size - at, false, &decoded);
	     at += decoded.insn.length) {
		if (decoded.insn.mnemonic == ZYDIS_MNEMONIC_JMP &&
		    decoded.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
			*slot = target_of(&decoded, address + at);
		else if (decoded.insn.mnemonic == ZYDIS_MNEMONIC_PUSH)
			return LONG_STUB;
	}
	return at == SHORT_STUB ? SHORT_STUB : LONG_STUB;
}

struct disassembly x86_disassemble(const uint8_t *code, size_t size, uint64_t address,
				   bool is_32_bit)
{
	static const ZydisFormatterProperty plain[] = { ZYDIS_FORMATTER_PROP_HEX_UPPERCASE,
							ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
							ZYDIS_FORMATTER_PROP_DISP_PADDING,
							ZYDIS_FORMATTER_PROP_IMM_PADDING };
	struct disassembly line = { 0 };
	struct decoded decoded;
	ZydisFormatter formatter;

	if (!decode(code, size, is_32_bit, &decoded))
		return line;
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	for (size_t i = 0; i < G_N_ELEMENTS(plain); i++)
		ZydisFormatterSetProperty(&formatter, plain[i], 0);
	ZydisFormatterFormatInstruction(&formatter, &decoded.insn, decoded.operands,
					decoded.insn.operand_count_visible, line.text,
					sizeof(line.text), address, NULL);
	line.length = decoded.insn.length;
	if (decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		line.target = target_of(&decoded, address);
	return line;
}
