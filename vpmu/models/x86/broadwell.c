// SPDX-License-Identifier: MIT
/* Broadwell: Haswell's registers and records, with events for floating-point arithmetic. */
#include "models/x86/intel-events.h"
#include "models/x86/intel.h"

/* clang-format off */
static const struct event_row modelled[] = {
	UMASK(0x08c5, "BR_MISP_RETIRED:RET", RETURN_MISSES, "Mispredicted returns"),
	END_OF_EVENTS,
};

/* Local memory has moved from Haswell's bit 22, and Intel's lists divide it by snoop result. */
static const struct offcore_layout offcore = {
	.codes = { 0x01b7, 0x01bb },
	.valid_bits = OFFCORE_BITS,
	.memory = { BIT(26), SNOOP_ANY_CLEAN },
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(32), 8 },
	[VPMU_PART_L2] = { KIB(256), 8 }, [VPMU_PART_L3] = { MIB(6), 12 },
	[VPMU_PART_ITLB] = { 128, 4 }, [VPMU_PART_DTLB] = { 64, 4 }, [VPMU_PART_TLB2] = { 1536, 6 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(16384, 24, 2048, 16),
} };

const struct vpmu_model broadwell_model = {
	.info = {
		.name = "broadwell",
		.description = "Intel version 3, with floating-point events",
		INTEL_CPU,
		.general_counters = 4,
		.fixed_counters = 3,
		.fixed_codes = (const uint64_t[]){ 0, 0, 0x300 },
		.qemu_cpu = "Broadwell-noTSX",
		.core = "broadwell",
		.slots = 4,
		.cpu_flags = AVX2_CPU_FLAGS " adx rdseed",
		.compiler_option = "-march=broadwell",
		.libpfm_name = "bdw",
		.replaces = "haswell",
	},
	.family = &intel_family,
	.features = INTEL_V3 | INTEL_FULL_WIDTH | INTEL_OFFCORE | INTEL_LBR,
	.details = &offcore,
	.general_width = 48,
	.fixed_width = 48,
	.cpus = CPU_LIST(CPU(6, 0x3d), CPU(6, 0x47), CPU(6, 0x4f), CPU(6, 0x56)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		intel_since_core2, intel_since_haswell, intel_before_icelake, intel_before_skylake,
		intel_fp_arith, intel_since_haswell_modelled, intel_before_sapphirerapids_modelled,
		intel_before_icelake_modelled, intel_before_skylake_modelled, modelled,
		intel_since_haswell_timed, intel_before_sapphirerapids_timed,
		intel_before_icelake_timed, intel_before_skylake_timed,
		intel_before_sapphirerapids_never, intel_before_skylake_never),
};
/* clang-format on */
