// SPDX-License-Identifier: MIT
/* Skylake, and its derivatives up to Comet Lake. */
#include "models/x86/intel-events.h"
#include "models/x86/intel.h"

/* clang-format off */
static const struct event_row modelled[] = {
	UMASK(0x02c5, "BR_MISP_RETIRED:NEAR_CALL", CALL_MISSES, "Mispredicted calls"),
	END_OF_EVENTS,
};

static const struct event_row timed[] = {
	EVENT(0x010d, "INT_MISC:RECOVERY_CYCLES", NULL, RECOVERY_CYCLES,
	      "Cycles of recovery from mispredictions"),
	EVENT(0x100010d, "INT_MISC:RECOVERY_CYCLES:c=1", NULL, RECOVERY_CYCLES,
	      "The same, as Linux encodes it"),
	EVENT_SUM(0x140014a3, "CYCLE_ACTIVITY:STALLS_MEM_ANY", NULL, "Stalls for loads", LOAD_STALLS),
	EVENT(0x40a6, "EXE_ACTIVITY:BOUND_ON_STORES", NULL, STORE_STALLS,
	      "Stalls for a full store buffer"),
	END_OF_EVENTS,
};

static const struct event_row never[] = {
	TSX(0x08c8, "HLE_RETIRED:ABORTED_MEM"),
	TSX(0x10c8, "HLE_RETIRED:ABORTED_TMR"),
	TSX(0x20c8, "HLE_RETIRED:ABORTED_UNFRIENDLY"),
	TSX(0x40c8, "HLE_RETIRED:ABORTED_MEMTYPE"),
	TSX(0x80c8, "HLE_RETIRED:ABORTED_EVENTS"),
	TSX(0x08c9, "RTM_RETIRED:ABORTED_MEM"),
	TSX(0x10c9, "RTM_RETIRED:ABORTED_TMR"),
	TSX(0x20c9, "RTM_RETIRED:ABORTED_UNFRIENDLY"),
	TSX(0x40c9, "RTM_RETIRED:ABORTED_MEMTYPE"),
	TSX(0x80c9, "RTM_RETIRED:ABORTED_EVENTS"),
	TSX(0x0254, "TX_MEM:ABORT_CAPACITY"),
	TSX(0x4054, "TX_MEM:ABORT_HLE_ELISION_BUFFER_FULL"),
	TSX(0x085d, "TX_EXEC:MISC4"),
	TSX(0x105d, "TX_EXEC:MISC5"),
	EPT(0x104f, "EPT:WALK_PENDING"),
	END_OF_EVENTS,
};

/* Intel's event lists divide the lines from memory by snoop result. */
static const struct offcore_layout offcore = {
	.codes = { 0x01b7, 0x01bb },
	.valid_bits = OFFCORE_BITS,
	.memory = { BIT(26), SNOOP_ANY_CLEAN },
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(32), 8 },
	[VPMU_PART_L2] = { KIB(256), 4 }, [VPMU_PART_L3] = { MIB(8), 16 },
	[VPMU_PART_ITLB] = { 128, 8 }, [VPMU_PART_DTLB] = { 64, 4 }, [VPMU_PART_TLB2] = { 1536, 12 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(16384, 24, 2048, 16),
} };

const struct vpmu_model skylake_model = {
	.info = {
		.name = "skylake",
		.description = "Intel version 4, without TSX",
		INTEL_CPU,
		.general_counters = 4,
		.fixed_counters = 3,
		.fixed_codes = (const uint64_t[]){ 0, 0, 0x300 },
		.qemu_cpu = "Skylake-Client-noTSX-IBRS",
		.core = "skylake",
		.slots = 4,
		.cpu_flags = AVX2_CPU_FLAGS " adx rdseed",
		.compiler_option = "-march=skylake",
		.libpfm_name = "skl",
	},
	.family = &intel_family,
	.features = INTEL_V4 | INTEL_FULL_WIDTH | INTEL_OFFCORE | INTEL_LBR,
	.details = &offcore,
	.general_width = 48,
	.fixed_width = 48,
	.cpus = CPU_LIST(
		CPU(6, 0x4e), CPU(6, 0x5e), CPU(6, 0x55), CPU(6, 0x8e), CPU(6, 0x9e), CPU(6, 0xa5),
		CPU(6, 0xa6)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		intel_since_core2, intel_since_haswell, intel_before_icelake, intel_since_skylake,
		intel_fp_arith, intel_fp_arith_512, intel_since_haswell_modelled,
		intel_before_sapphirerapids_modelled, intel_before_icelake_modelled,
		intel_since_skylake_modelled, intel_skylake_and_icelake_modelled, modelled,
		intel_since_haswell_timed, intel_before_sapphirerapids_timed,
		intel_before_icelake_timed, intel_since_skylake_timed, timed,
		intel_before_sapphirerapids_never, never),
};
/* clang-format on */
