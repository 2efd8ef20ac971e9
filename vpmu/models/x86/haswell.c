// SPDX-License-Identifier: MIT
/* Haswell. */
#include "models/x86/intel-events.h"
#include "models/x86/intel.h"

/* clang-format off */
/* This unit mask is no set of flags. */
#define EPT_LOADS(code, name) \
	EVENT(code, "PAGE_WALKER_LOADS:EPT_" name, NULL, VPMU_NEVER_EMULATED, \
	      "Always 0: the emulated CPU has no VMX, and so no EPT")

static const struct event_row never[] = {
	EPT_LOADS(0x41bc, "DTLB_L1"),
	EPT_LOADS(0x42bc, "DTLB_L2"),
	EPT_LOADS(0x44bc, "DTLB_L3"),
	EPT_LOADS(0x48bc, "DTLB_MEMORY"),
	EPT_LOADS(0x81bc, "ITLB_L1"),
	EPT_LOADS(0x82bc, "ITLB_L2"),
	EPT_LOADS(0x84bc, "ITLB_L3"),
	EPT_LOADS(0x88bc, "ITLB_MEMORY"),
	END_OF_EVENTS,
};

static const struct offcore_layout offcore = {
	.codes = { 0x01b7, 0x01bb },
	.valid_bits = OFFCORE_BITS,
	.memory = { BIT(22), SNOOP_NOT_NEEDED },
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(32), 8 },
	[VPMU_PART_L2] = { KIB(256), 8 }, [VPMU_PART_L3] = { MIB(8), 16 },
	[VPMU_PART_ITLB] = { 128, 4 }, [VPMU_PART_DTLB] = { 64, 4 }, [VPMU_PART_TLB2] = { 1024, 8 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(16384, 24, 2048, 16),
} };

const struct vpmu_model haswell_model = {
	.info = {
		.name = "haswell",
		.description = "Intel version 3",
		INTEL_CPU,
		.general_counters = 4,
		.fixed_counters = 3,
		.fixed_codes = (const uint64_t[]){ 0, 0, 0x300 },
		.qemu_cpu = "Haswell-noTSX",
		.core = "haswell",
		.slots = 4,
		.cpu_flags = AVX2_CPU_FLAGS,
		.compiler_option = "-march=haswell",
		.libpfm_name = "hsw",
	},
	.family = &intel_family,
	.features = INTEL_V3 | INTEL_FULL_WIDTH | INTEL_OFFCORE | INTEL_HT_ERRATUM | INTEL_LBR,
	.details = &offcore,
	.general_width = 48,
	.fixed_width = 48,
	.cpus = CPU_LIST(CPU(6, 0x3c), CPU(6, 0x3f), CPU(6, 0x45), CPU(6, 0x46)),
	/* From Nehalem on, version 3 has the same codes for what is not absent. */
	.similar_cpus = CPU_LIST(
		CPU(6, 0x1a), CPU(6, 0x1e), CPU(6, 0x1f), CPU(6, 0x2e), CPU(6, 0x25), CPU(6, 0x2c),
		CPU(6, 0x2f), CPU(6, 0x2a), CPU(6, 0x2d), CPU(6, 0x3a), CPU(6, 0x3e)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		intel_since_core2, intel_since_haswell, intel_before_icelake, intel_before_skylake,
		intel_since_haswell_modelled, intel_before_sapphirerapids_modelled,
		intel_before_icelake_modelled, intel_before_skylake_modelled,
		intel_since_haswell_timed, intel_before_sapphirerapids_timed,
		intel_before_icelake_timed, intel_before_skylake_timed,
		intel_before_sapphirerapids_never, intel_before_skylake_never, never),
};
/* clang-format on */
