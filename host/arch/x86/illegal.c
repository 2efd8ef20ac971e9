// SPDX-License-Identifier: MIT
#include <Zydis/Zydis.h>
#include "arch/advice.h"
#include "arch/x86/illegal.h"

/* What only some PMUs' CPUs have under TCG. All have SSE3, and none has any other extension. */
static const struct extension {
	ZydisISASet set;
	const char *name; /* NULL for the decoder's */
	const char *flag; /* among a model's cpu_flags */
} extensions[] = {
	{ ZYDIS_ISA_SET_LAHF, NULL, "lahf_lm" },
	{ ZYDIS_ISA_SET_SSSE3, NULL, "ssse3" },
	{ ZYDIS_ISA_SET_SSSE3MMX, "SSSE3", "ssse3" },
	{ ZYDIS_ISA_SET_SSE4, "SSE4.1", "sse4_1" },
	{ ZYDIS_ISA_SET_SSE42, "SSE4.2", "sse4_2" },
	{ ZYDIS_ISA_SET_POPCNT, NULL, "popcnt" },
	{ ZYDIS_ISA_SET_AES, NULL, "aes" },
	{ ZYDIS_ISA_SET_PCLMULQDQ, NULL, "pclmulqdq" },
	{ ZYDIS_ISA_SET_XSAVE, NULL, "xsave" },
	{ ZYDIS_ISA_SET_XSAVEOPT, NULL, "xsaveopt" },
	{ ZYDIS_ISA_SET_AVX, NULL, "avx" },
	{ ZYDIS_ISA_SET_AVXAES, "AVX and AES", "avx" },
	{ ZYDIS_ISA_SET_AVX2, NULL, "avx2" },
	{ ZYDIS_ISA_SET_AVX2GATHER, "AVX2", "avx2" },
	{ ZYDIS_ISA_SET_F16C, NULL, "f16c" },
	{ ZYDIS_ISA_SET_FMA, NULL, "fma" },
	{ ZYDIS_ISA_SET_BMI1, NULL, "bmi1" },
	{ ZYDIS_ISA_SET_BMI2, NULL, "bmi2" },
	{ ZYDIS_ISA_SET_MOVBE, NULL, "movbe" },
	{ ZYDIS_ISA_SET_RDRAND, NULL, "rdrand" },
	{ ZYDIS_ISA_SET_RDWRFSGS, "FSGSBASE", "fsgsbase" },
	{ ZYDIS_ISA_SET_RDTSCP, NULL, "rdtscp" },
	{ ZYDIS_ISA_SET_ADOX_ADCX, "ADX", "adx" },
	{ ZYDIS_ISA_SET_RDSEED, NULL, "rdseed" },
	{ ZYDIS_ISA_SET_CLFLUSHOPT, NULL, "clflushopt" },
	{ ZYDIS_ISA_SET_CLWB, NULL, "clwb" },
	{ ZYDIS_ISA_SET_SHA, NULL, "sha_ni" },
	{ ZYDIS_ISA_SET_RDPID, NULL, "rdpid" },
	{ ZYDIS_ISA_SET_PKU, NULL, "pku" },
	{ ZYDIS_ISA_SET_VAES, NULL, "vaes" },
	{ ZYDIS_ISA_SET_SSE4A, NULL, "sse4a" },
	{ ZYDIS_ISA_SET_CMPXCHG16B, NULL, "cx16" },
};

static const struct extension *extension_of(const ZydisDecodedInstruction *instruction)
{
	for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
		if (extensions[i].set == instruction->meta.isa_set)
			return &extensions[i];
	return NULL;
}

static const char *extension_name(const ZydisDecodedInstruction *instruction)
{
	const struct extension *extension = extension_of(instruction);
	const char *name = ZydisISASetGetString(instruction->meta.isa_set);

	if (g_str_has_prefix(name, "AVX512"))
		return "AVX-512";
	return extension && extension->name ? extension->name : name;
}

static bool has_extension(const struct vpmu_model *model, const struct extension *extension)
{
	g_auto(GStrv) flags = g_strsplit(vpmu_model_info(model)->cpu_flags ?: "", " ", -1);

	return g_strv_contains((const char *const *)flags, extension->flag);
}

static bool cpu_lacks(const struct illegal_instruction *illegal,
		      const ZydisDecodedInstruction *instruction)
{
	const struct extension *extension = extension_of(instruction);

	if (extension)
		return !has_extension(illegal->model, extension);
	switch (instruction->meta.isa_ext) {
	case ZYDIS_ISA_EXT_BASE:
	case ZYDIS_ISA_EXT_LONGMODE:
	case ZYDIS_ISA_EXT_X87:
	case ZYDIS_ISA_EXT_MMX:
	case ZYDIS_ISA_EXT_SSE:
	case ZYDIS_ISA_EXT_SSE2:
	case ZYDIS_ISA_EXT_SSE3:
	case ZYDIS_ISA_EXT_PAUSE:
	case ZYDIS_ISA_EXT_CLFSH:
	/* These run as older instructions. */
	case ZYDIS_ISA_EXT_LZCNT:
	case ZYDIS_ISA_EXT_CET:
	case ZYDIS_ISA_EXT_AMD3DNOW_PREFETCH:
	/* Only a kernel may use these. */
	case ZYDIS_ISA_EXT_MONITOR:
	case ZYDIS_ISA_EXT_SMAP:
	case ZYDIS_ISA_EXT_SVM:
	case ZYDIS_ISA_EXT_VTX:
		return false;
	default:
		return !(instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED);
	}
}

static bool is_deliberate(const ZydisDecodedInstruction *instruction)
{
	return instruction->mnemonic == ZYDIS_MNEMONIC_UD0 ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_UD1 ||
	       instruction->mnemonic == ZYDIS_MNEMONIC_UD2;
}

static void offer_models(GString *text, const struct extension *extension)
{
	const char *before = ", or give --pmu one of ";
	const struct vpmu_model *model;

	for (size_t i = 0; (model = vpmu_model_at(i)); i++) {
		if (has_extension(model, extension)) {
			g_string_append_printf(text, "%s%s", before, vpmu_model_info(model)->name);
			before = ", ";
		}
	}
}

static void advise_on_extension(GString *text, const struct illegal_instruction *illegal,
				const ZydisDecodedInstruction *instruction)
{
	const struct extension *extension = extension_of(instruction);

	g_string_append_printf(text, ": it needs %s, which ", extension_name(instruction));
	if (illegal->kvm)
		g_string_append(text, "this --pmu's CPU or the host's lacks");
	else if (extension)
		g_string_append_printf(text, "%s's CPU lacks",
				       vpmu_model_info(illegal->model)->name);
	else
		g_string_append(text, "no emulated CPU has");
	g_string_append_printf(text, "; build with %s",
			       vpmu_model_info(illegal->model)->compiler_option);
	if (extension)
		offer_models(text, extension);
}

bool x86_explain_illegal(GString *text, const struct illegal_instruction *illegal)
{
	ZydisMachineMode mode =
		illegal->is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64;
	ZydisDisassembledInstruction decoded;

	if (ZYAN_FAILED(ZydisDisassembleIntel(mode, ZYDIS_RUNTIME_ADDRESS_NONE, illegal->code,
					      illegal->size, &decoded))) {
		g_string_append(text, " that starts");
		for (size_t i = 0; i < MIN(illegal->size, 8); i++)
			g_string_append_printf(text, " %02x", illegal->code[i]);
		advise_older_cpu(text, illegal->model);
		return false;
	}
	g_string_append_printf(text, " '%s'", decoded.text);
	if (cpu_lacks(illegal, &decoded.info)) {
		advise_on_extension(text, illegal, &decoded.info);
		/* Under KVM the CPU may have more. */
		return !illegal->kvm;
	}
	if (is_deliberate(&decoded.info))
		g_string_append(
			text, ": that is a deliberate trap, as from __builtin_trap(), on any CPU");
	return false;
}
