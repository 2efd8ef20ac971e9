// SPDX-License-Identifier: MIT
#include <Zydis/Zydis.h>
#include "arch/advice.h"
#include "arch/x86/illegal.h"

#define FROM_HASWELL "haswell, skylake, icelake, zen2, zen4"
#define FROM_SKYLAKE "skylake, icelake, zen2, zen4"
#define ZEN "zen2, zen4"

/* What only some PMUs' CPUs have under TCG. All have SSE3, and none has any other extension. */
static const struct extension {
	ZydisISASet set;
	const char *name; /* NULL for the decoder's */
	const char *pmus;
} extensions[] = {
	{ ZYDIS_ISA_SET_LAHF, NULL, "core2, k8, " FROM_HASWELL },
	{ ZYDIS_ISA_SET_SSSE3, NULL, "core2, " FROM_HASWELL },
	{ ZYDIS_ISA_SET_SSSE3MMX, "SSSE3", "core2, " FROM_HASWELL },
	{ ZYDIS_ISA_SET_SSE4, "SSE4.1", "core2, " FROM_HASWELL },
	{ ZYDIS_ISA_SET_SSE42, "SSE4.2", FROM_HASWELL },
	{ ZYDIS_ISA_SET_POPCNT, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_AES, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_PCLMULQDQ, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_XSAVE, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_XSAVEOPT, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_AVX, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_AVXAES, "AVX and AES", FROM_HASWELL },
	{ ZYDIS_ISA_SET_AVX2, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_AVX2GATHER, "AVX2", FROM_HASWELL },
	{ ZYDIS_ISA_SET_F16C, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_FMA, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_BMI1, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_BMI2, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_MOVBE, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_RDRAND, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_RDWRFSGS, "FSGSBASE", FROM_HASWELL },
	{ ZYDIS_ISA_SET_RDTSCP, NULL, FROM_HASWELL },
	{ ZYDIS_ISA_SET_ADOX_ADCX, "ADX", FROM_SKYLAKE },
	{ ZYDIS_ISA_SET_RDSEED, NULL, FROM_SKYLAKE },
	{ ZYDIS_ISA_SET_CLFLUSHOPT, NULL, "icelake, " ZEN },
	{ ZYDIS_ISA_SET_CLWB, NULL, "icelake, " ZEN },
	{ ZYDIS_ISA_SET_SHA, NULL, "icelake, " ZEN },
	{ ZYDIS_ISA_SET_RDPID, NULL, "icelake, " ZEN },
	{ ZYDIS_ISA_SET_PKU, NULL, "icelake, zen4" },
	{ ZYDIS_ISA_SET_VAES, NULL, "icelake, zen4" },
	{ ZYDIS_ISA_SET_SSE4A, NULL, ZEN },
	{ ZYDIS_ISA_SET_CMPXCHG16B, NULL, "core2, p4, k8, " FROM_HASWELL },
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

static bool cpu_lacks(const struct illegal_instruction *illegal,
		      const ZydisDecodedInstruction *instruction)
{
	const struct extension *extension = extension_of(instruction);

	if (extension)
		return !strstr(extension->pmus, vpmu_model_info(illegal->model)->name);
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
	g_string_append_printf(text, "; build with %s", compiler_option_for(illegal->model));
	if (extension)
		g_string_append_printf(text, ", or give --pmu one of %s", extension->pmus);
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
