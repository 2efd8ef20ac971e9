// SPDX-License-Identifier: MIT
/* Ice Lake. */
#include "models/x86/intel-events.h"
#include "models/x86/intel.h"
#include "models/x86/metrics.h"

/* clang-format off */
static const struct event_row timed[] = {
	EVENT(0x500019c, "IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE", NULL, FETCH_STALLS,
	      "Stalls of the front end"),
	EVENT(0x010d, "INT_MISC:RECOVERY_CYCLES", NULL, RECOVERY_CYCLES,
	      "Cycles of recovery from mispredictions"),
	EVENT(0x104010d, "INT_MISC:CLEARS_COUNT", NULL, MISPREDICTS, "Recoveries from mispredictions"),
	UOP_DROPPING(0x100d),
	EVENT_SUM(0x140014a3, "CYCLE_ACTIVITY:STALLS_MEM_ANY", NULL, "Stalls for loads", LOAD_STALLS),
	END_OF_EVENTS,
};

static const struct event_row never[] = {
	TSX(0x08c8, "HLE_RETIRED:ABORTED_MEM"),
	TSX(0x20c8, "HLE_RETIRED:ABORTED_UNFRIENDLY"),
	TSX(0x80c8, "HLE_RETIRED:ABORTED_EVENTS"),
	TSX(0x08c9, "RTM_RETIRED:ABORTED_MEM"),
	TSX(0x20c9, "RTM_RETIRED:ABORTED_UNFRIENDLY"),
	TSX(0x40c9, "RTM_RETIRED:ABORTED_MEMTYPE"),
	TSX(0x80c9, "RTM_RETIRED:ABORTED_EVENTS"),
	TSX(0x0254, "TX_MEM:ABORT_CAPACITY_WRITE"),
	TSX(0x4054, "TX_MEM:HLE_ELISION_BUFFER_FULL"),
	TSX(0x8054, "TX_MEM:ABORT_CAPACITY_READ"),
	END_OF_EVENTS,
};

static const struct offcore_layout offcore = {
	.codes = { 0x01b7, 0x01bb },
	.valid_bits = OFFCORE_BITS | BIT(12) | BIT(13),
	.memory = { BIT(26), SNOOP_NOT_NEEDED },
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(48), 12 },
	[VPMU_PART_L2] = { KIB(1280), 20 }, [VPMU_PART_L3] = { MIB(12), 12 },
	[VPMU_PART_ITLB] = { 128, 8 }, [VPMU_PART_DTLB] = { 64, 4 }, [VPMU_PART_TLB2] = { 2048, 16 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(32768, 24, 4096, 32),
} };

const struct vpmu_model icelake_model = {
	.info = {
		.name = "icelake",
		.description = "Intel version 5, with top-down metrics",
		INTEL_CPU,
		.general_counters = 8,
		.fixed_counters = 4,
		.fixed_codes = (const uint64_t[]){ 0x100, 0, 0x300, 0x400 },
		/* Icelake-Server-noTSX has the model number of an Atom. */
		.qemu_cpu = "Icelake-Server-v4,hle=off,rtm=off",
		.core = "icelake",
		.slots = 5,
		.cpu_flags = AVX2_CPU_FLAGS " adx rdseed clflushopt clwb sha_ni rdpid pku vaes",
		/* TCG has no AVX-512. */
		.compiler_option = "-march=skylake",
		.libpfm_name = "icx",
	},
	.family = &intel_family,
	.features = INTEL_V5 | INTEL_FULL_WIDTH | INTEL_OFFCORE | INTEL_LBR | TOP_DOWN,
	.details = &offcore,
	.general_width = 48,
	.fixed_width = 48,
	.inner_counters = LEVEL_1_METRICS,
	.cpus = CPU_LIST(CPU(6, 0x6a), CPU(6, 0x6c), CPU(6, 0x7d), CPU(6, 0x7e)),
	/* Tiger Lake and Rocket Lake. QEMU's early Icelake-Server versions say 0x86. */
	.similar_cpus = CPU_LIST(CPU(6, 0x86), CPU(6, 0x8c), CPU(6, 0x8d), CPU(6, 0xa7)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		intel_since_core2, intel_since_haswell, intel_since_skylake, intel_fp_arith,
		intel_fp_arith_512, intel_since_icelake, intel_since_haswell_modelled,
		intel_before_sapphirerapids_modelled, intel_since_skylake_modelled,
		intel_skylake_and_icelake_modelled, intel_since_icelake_modelled,
		intel_since_haswell_timed, intel_before_sapphirerapids_timed,
		intel_since_skylake_timed, intel_since_icelake_timed, timed,
		intel_before_sapphirerapids_never, never),
};
/* clang-format on */
