// SPDX-License-Identifier: MIT
/* Which built-in core a CPU is calibrated on. Intel's numbers are from Linux's intel-family.h. */
#include <cpuid.h>
#include <kselftest_harness.h>

#include "calibrate/x86/cpu.h"

#define INTEL signature_INTEL_ebx
#define AMD signature_AMD_ebx
#define HYGON 0x6f677948 /* "Hygo" */

/* As CPUID's leaf 1 has it in EAX. */
static uint32_t signature(uint32_t family, uint32_t model)
{
	uint32_t extended_family = family > 0xf ? family - 0xf : 0;

	return extended_family << 20 | (model >> 4) << 16 | (family - extended_family) << 8 |
	       (model & 0xf) << 4;
}

TEST(each_cpu_gets_the_nearest_core)
{
	static const struct {
		const char *name;
		uint32_t vendor, family, model;
		const char *core;
	} cpus[] = {
		{ "Prescott", INTEL, 15, 0x03, "p4" },
		{ "Sandy Bridge", INTEL, 6, 0x2a, "haswell" },
		{ "Goldmont", INTEL, 6, 0x5c, "skylake" },
		{ "Kaby Lake", INTEL, 6, 0x9e, "skylake" },
		{ "Comet Lake", INTEL, 6, 0xa5, "skylake" },
		{ "Cannon Lake", INTEL, 6, 0x66, "icelake" },
		{ "Lakefield", INTEL, 6, 0x8a, "icelake" },
		{ "Elkhart Lake", INTEL, 6, 0x96, "icelake" },
		{ "Jasper Lake", INTEL, 6, 0x9c, "icelake" },
		{ "Ice Lake NNPI", INTEL, 6, 0x9d, "icelake" },
		{ "Rocket Lake", INTEL, 6, 0xa7, "icelake" },
		{ "Sapphire Rapids", INTEL, 6, 0x8f, "sapphirerapids" },
		{ "Alder Lake", INTEL, 6, 0x97, "sapphirerapids" },
		{ "Alder Lake L", INTEL, 6, 0x9a, "sapphirerapids" },
		{ "Meteor Lake L", INTEL, 6, 0xaa, "sapphirerapids" },
		{ "Sierra Forest", INTEL, 6, 0xaf, "sapphirerapids" },
		{ "Raptor Lake", INTEL, 6, 0xb7, "sapphirerapids" },
		{ "Raptor Lake P", INTEL, 6, 0xba, "sapphirerapids" },
		{ "Lunar Lake", INTEL, 6, 0xbd, "sapphirerapids" },
		{ "Raptor Lake S", INTEL, 6, 0xbf, "sapphirerapids" },
		{ "Arrow Lake", INTEL, 6, 0xc6, "sapphirerapids" },
		{ "Diamond Rapids", INTEL, 19, 0x01, "sapphirerapids" },
		{ "Opteron", AMD, 0xf, 0x05, "k8" },
		{ "Rome", AMD, 0x17, 0x31, "zen2" },
		{ "Dhyana", HYGON, 0x18, 0x00, "zen2" },
		{ "Milan", AMD, 0x19, 0x01, "zen4" },
		{ "Genoa", AMD, 0x19, 0x11, "zen4" },
		{ "Vermeer", AMD, 0x19, 0x21, "zen4" },
		{ "Turin", AMD, 0x1a, 0x02, "zen5" },
		{ "a later AMD", AMD, 0x1b, 0x00, "zen5" },
		{ "Zhaoxin", signature_CENTAUR_ebx, 7, 0x3b, "skylake" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
		const char *core =
			cpu_nearest_core(cpus[i].vendor, signature(cpus[i].family, cpus[i].model));

		EXPECT_STREQ(cpus[i].core, core) TH_LOG("%s", cpus[i].name);
	}
}

TEST_HARNESS_MAIN
