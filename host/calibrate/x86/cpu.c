// SPDX-License-Identifier: MIT
#include <cpuid.h>
#include <unistd.h>
#include <vpmu/x86.h>
#include "calibrate/x86/cpu.h"

#define LEAF_CACHES 4
#define LEAF_BRAND 0x80000002
#define LEAF_AMD_CACHES 0x8000001d
#define MOST_CACHES 8
#define CACHE_FOR_INSTRUCTIONS 2
#define SIGNATURE_HYGON_EBX 0x6f677948
#define FAMILY_ZEN3_AND_4 0x19
#define FAMILY_ZEN5 0x1a
#define MODEL_ALDER_LAKE 0x97

static struct vpmu_cpuid cpuid(uint32_t leaf, uint32_t subleaf)
{
	struct vpmu_cpuid regs = { 0 };

	__get_cpuid_count(leaf, subleaf, &regs.eax, &regs.ebx, &regs.ecx, &regs.edx);
	return regs;
}

bool cpu_has(enum extension extension)
{
	switch (extension) {
	case BASELINE:
		return true;
	case SSSE3:
		return __builtin_cpu_supports("ssse3");
	case SSE4_2:
		return __builtin_cpu_supports("sse4.2");
	case POPCNT:
		return __builtin_cpu_supports("popcnt");
	case AES:
		return __builtin_cpu_supports("aes");
	case PCLMUL:
		return __builtin_cpu_supports("pclmul");
	case AVX:
		return __builtin_cpu_supports("avx");
	case FMA:
		return __builtin_cpu_supports("fma");
	case AVX2:
		return __builtin_cpu_supports("avx2");
	case BMI2:
		return __builtin_cpu_supports("bmi2");
	case SHA:
		return cpuid(7, 0).ebx & bit_SHA;
	}
	return false;
}

static char *brand(void)
{
	struct vpmu_cpuid parts[] = { cpuid(LEAF_BRAND, 0), cpuid(LEAF_BRAND + 1, 0),
				      cpuid(LEAF_BRAND + 2, 0) };
	g_autofree char *text = g_strndup((const char *)parts, sizeof(parts));

	/* A hypervisor chooses the text, and in a core file # would start a comment. */
	for (char *at = text; *at; at++) {
		if (!g_ascii_isprint(*at) || *at == '#')
			*at = ' ';
	}
	return g_strdup(*g_strstrip(text) ? text : "An unnamed x86-64 CPU");
}

/* Hygon's CPUs are Zen. */
static bool is_amd(uint32_t vendor)
{
	return vendor == signature_AMD_ebx || vendor == SIGNATURE_HYGON_EBX;
}

static const char *core_of_pmu(enum vpmu_vendor vendor, uint32_t family, uint32_t number)
{
	const struct vpmu_model *model = vpmu_x86_model_for_cpu(vendor, family, number);

	return model ? vpmu_model_info(model)->core : NULL;
}

static const char *amd_core(uint32_t family, uint32_t number)
{
	/* It has no PMU model of its own. */
	if (family >= FAMILY_ZEN5)
		return "zen5";
	/* Zen 3 has the PMU of Zen 2, but the width and the divider of Zen 4. */
	if (family == FAMILY_ZEN3_AND_4)
		return "zen4";
	return core_of_pmu(VPMU_VENDOR_AMD, family, number) ?: "zen2";
}

static const char *unlisted_intel_core(uint32_t family, uint32_t number)
{
	if (family != 6)
		return family > 0xf ? "sapphirerapids" : "skylake";
	switch (number) {
	case 0x66: /* Cannon Lake */
	case 0x8a: /* Lakefield */
	case 0x96: /* Elkhart Lake */
	case 0x9c: /* Jasper Lake */
	case 0x9d: /* Ice Lake NNPI */
		return "icelake";
	default:
		return number >= MODEL_ALDER_LAKE ? "sapphirerapids" : "skylake";
	}
}

const char *cpu_nearest_core(uint32_t vendor, uint32_t signature)
{
	uint32_t family = signature >> 8 & 0xf;
	uint32_t number = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);

	if (family == 0xf)
		family += signature >> 20 & 0xff;
	if (is_amd(vendor))
		return amd_core(family, number);
	return core_of_pmu(VPMU_VENDOR_INTEL, family, number) ?:
								unlisted_intel_core(family, number);
}

/* Both vendors' leaves have this layout. */
static void read_caches(struct host_cpu *cpu, uint32_t leaf)
{
	for (uint32_t i = 0; i < MOST_CACHES; i++) {
		struct vpmu_cpuid regs = cpuid(leaf, i);
		uint32_t type = regs.eax & 0x1f, level = regs.eax >> 5 & 7;
		uint32_t line = (regs.ebx & 0xfff) + 1, partitions = (regs.ebx >> 12 & 0x3ff) + 1;
		struct stated_cache cache = { .ways = (regs.ebx >> 22) + 1 };

		if (!type)
			return;
		cache.size = ((size_t)regs.ecx + 1) * cache.ways * partitions * line;
		if (level == 1 && type == CACHE_FOR_INSTRUCTIONS) {
			cpu->l1i = cache;
		} else if (level == 1) {
			cpu->l1d = cache;
			cpu->line = line;
		} else if (level == 2) {
			cpu->l2 = cache;
		} else if (level == 3) {
			cpu->l3 = cache;
		}
	}
}

static uint32_t from_libc(int name)
{
	long value = sysconf(name);

	return MAX(value, 0);
}

static struct stated_cache cache_from_libc(int size, int ways)
{
	return (struct stated_cache){ from_libc(size), from_libc(ways) };
}

void cpu_describe(struct host_cpu *cpu)
{
	uint32_t vendor = cpuid(0, 0).ebx;

	*cpu = (struct host_cpu){ .description = brand(),
				  .base = cpu_nearest_core(vendor, cpuid(1, 0).eax) };
	read_caches(cpu, is_amd(vendor) ? LEAF_AMD_CACHES : LEAF_CACHES);
	if (cpu->line)
		return;
	/* The C library knows the older leaves. */
	cpu->l1i = cache_from_libc(_SC_LEVEL1_ICACHE_SIZE, _SC_LEVEL1_ICACHE_ASSOC);
	cpu->l1d = cache_from_libc(_SC_LEVEL1_DCACHE_SIZE, _SC_LEVEL1_DCACHE_ASSOC);
	cpu->l2 = cache_from_libc(_SC_LEVEL2_CACHE_SIZE, _SC_LEVEL2_CACHE_ASSOC);
	cpu->l3 = cache_from_libc(_SC_LEVEL3_CACHE_SIZE, _SC_LEVEL3_CACHE_ASSOC);
	cpu->line = from_libc(_SC_LEVEL1_DCACHE_LINESIZE);
}
