// SPDX-License-Identifier: MIT
#include <Zydis/Zydis.h>
#include <stdbool.h>
#include "calibrate/x86/assembler.h"

static const struct {
	const char *word;
	ZydisInstructionAttributes attribute;
} prefixes[] = {
	{ "lock ", ZYDIS_ATTRIB_HAS_LOCK },
	{ "rep ", ZYDIS_ATTRIB_HAS_REP },
	{ "repe ", ZYDIS_ATTRIB_HAS_REPE },
};

static ZydisMnemonic mnemonic_named(const char *name)
{
	for (int i = 1; i <= ZYDIS_MNEMONIC_MAX_VALUE; i++) {
		if (g_str_equal(ZydisMnemonicGetString(i), name))
			return i;
	}
	return ZYDIS_MNEMONIC_INVALID;
}

static ZydisRegister register_named(const char *name)
{
	for (int i = 1; i <= ZYDIS_REGISTER_MAX_VALUE; i++) {
		if (g_str_equal(ZydisRegisterGetString(i), name))
			return i;
	}
	g_error("no register is called '%s'", name);
}

static void parse_address(const char *text, ZydisEncoderOperand *operand)
{
	g_autoptr(GString) sum = g_string_new(text);
	g_auto(GStrv) terms = NULL;

	g_string_replace(sum, "-", "+-", 0);
	terms = g_strsplit_set(sum->str, "+]", 0);
	operand->type = ZYDIS_OPERAND_TYPE_MEMORY;
	for (char **term = terms; **term; term++) {
		char *star = strchr(*term, '*');
		long factor = star ? strtol(star + 1, NULL, 0) : 1;

		if (star)
			*star = '\0';
		if (!g_ascii_isalpha(**term)) {
			operand->mem.displacement += strtol(*term, NULL, 0) * factor;
		} else if (star || operand->mem.base) {
			operand->mem.index = register_named(*term);
			operand->mem.scale = factor;
		} else {
			operand->mem.base = register_named(*term);
		}
	}
}

static void parse_operand(const char *text, ZydisEncoderOperand *operand)
{
	if (*text == '[') {
		parse_address(text + 1, operand);
	} else if (g_ascii_isdigit(*text)) {
		operand->type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
		operand->imm.u = strtoull(text, NULL, 0);
	} else {
		operand->type = ZYDIS_OPERAND_TYPE_REGISTER;
		operand->reg.value = register_named(text);
	}
}

/* Zydis wants the size of a memory operand, and accepts only one that fits the instruction. */
static bool encode(GByteArray *bytes, ZydisEncoderRequest *request)
{
	static const ZyanU16 sizes[] = { 8, 4, 16, 32 };

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
		guint8 encoded[ZYDIS_MAX_INSTRUCTION_LENGTH];
		ZyanUSize length = sizeof(encoded);

		for (int j = 0; j < request->operand_count; j++)
			request->operands[j].mem.size = sizes[i];
		if (ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(request, encoded, &length))) {
			g_byte_array_append(bytes, encoded, length);
			return true;
		}
	}
	return false;
}

static void assemble_one(GByteArray *bytes, const char *text)
{
	ZydisEncoderRequest request = {
		.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
		.allowed_encodings = ZYDIS_ENCODABLE_ENCODING_LEGACY | ZYDIS_ENCODABLE_ENCODING_VEX,
	};
	g_auto(GStrv) words = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(text, prefixes[i].word)) {
			request.prefixes |= prefixes[i].attribute;
			text += strlen(prefixes[i].word);
		}
	}
	words = g_strsplit_set(text, " ,", 0);
	request.mnemonic = mnemonic_named(words[0]);
	for (char **word = words + 1; *word; word++) {
		if (**word)
			parse_operand(*word, &request.operands[request.operand_count++]);
	}
	if (!encode(bytes, &request))
		g_error("cannot encode '%s'", text);
}

void assemble(GByteArray *bytes, const char *text)
{
	g_auto(GStrv) instructions = g_strsplit(text, ";", 0);

	for (char **each = instructions; *each; each++)
		assemble_one(bytes, g_strstrip(*each));
}
