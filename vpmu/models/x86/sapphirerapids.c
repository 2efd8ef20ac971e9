// SPDX-License-Identifier: MIT
/* Sapphire Rapids. Many of its events have new codes. Its architectural LBR stack is left out. */
#include "models/x86/intel-events.h"
#include "models/x86/intel.h"
#include "models/x86/metrics.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(0x04c4, "BR_INST_RETIRED:ALL_BRANCHES", NULL, BRANCHES,
	      "Branches, as Linux encodes its branch-loads"),
	EVENT(0x02cd, "MEM_TRANS_RETIRED:STORE_SAMPLE", NULL, STORES,
	      "Instructions that write memory; their records say where the line was"),
	EVENT(0x03cd, "MEM_TRANS_RETIRED:STORE_SAMPLE", NULL, STORES,
	      "Instructions that write memory, as libpfm4 encodes it"),
	END_OF_EVENTS,
};

static const struct event_row modelled[] = {
	EVENT(0x04c5, "BR_MISP_RETIRED:ALL_BRANCHES", NULL, MISPREDICTS,
	      "Mispredicted branches, as Linux encodes its branch-load-misses"),

	EVENT(0x0151, "L1D:REPLACEMENT", NULL, DATA_LINES & PAST_L1, "Loads and stores that miss L1"),
	EVENT(0xe124, "L2_RQSTS:ALL_DEMAND_DATA_RD", "L1-dcache-load-misses", LOAD_LINES & PAST_L1,
	      "Loads that reach L2"),
	EVENT(0xe424, "L2_RQSTS:ALL_CODE_RD", "L1-icache-load-misses", FETCH_LINES & PAST_L1,
	      "Fetches that reach L2"),
	EVENT(0x3f24, "L2_RQSTS:MISS", NULL, PAST_L2, "References that miss L2"),
	EVENT(0xff24, "L2_RQSTS:REFERENCES", NULL, PAST_L1, "References that reach L2"),
	EVENT(0x1f25, "L2_LINES_IN:ALL", NULL, PAST_L2, "Lines brought into L2"),

	UMASK(0x0121, "OFFCORE_REQUESTS:DEMAND_DATA_RD", LOAD_LINES & PAST_L2, "Loads that reach L3"),
	UMASK(0x0221, "OFFCORE_REQUESTS:DEMAND_CODE_RD", FETCH_LINES & PAST_L2,
	      "Fetches that reach L3"),
	UMASK(0x0421, "OFFCORE_REQUESTS:DEMAND_RFO", STORE_LINES & PAST_L2, "Stores that reach L3"),
	UMASK(0x0821, "OFFCORE_REQUESTS:DATA_RD", LOAD_LINES & PAST_L2, "Loads that reach L3"),
	UMASK(0x1021, "OFFCORE_REQUESTS:L3_MISS_DEMAND_DATA_RD", LOAD_LINES & FROM_MEMORY,
	      "Loads that miss L3"),

	EVENT(0x0e12, "DTLB_LOAD_MISSES:WALK_COMPLETED", "dTLB-load-misses", WALKS(LOAD),
	      "Loads that miss both TLBs"),
	EVENT(0x0e13, "DTLB_STORE_MISSES:WALK_COMPLETED", "dTLB-store-misses", WALKS(STORE),
	      "Stores that miss both TLBs"),
	EVENT(0x0e11, "ITLB_MISSES:WALK_COMPLETED", "iTLB-load-misses", WALKS(FETCH),
	      "Fetches that miss both TLBs"),
	EVENT(0x2012, "DTLB_LOAD_MISSES:STLB_HIT", NULL, TLB2_HITS(LOAD),
	      "Loads that hit the second TLB"),
	EVENT(0x2013, "DTLB_STORE_MISSES:STLB_HIT", NULL, TLB2_HITS(STORE),
	      "Stores that hit the second TLB"),
	EVENT(0x2011, "ITLB_MISSES:STLB_HIT", NULL, TLB2_HITS(FETCH),
	      "Fetches that hit the second TLB"),
	END_OF_EVENTS,
};

static const struct event_row timed[] = {
	EVENT(0x01ae, "UOPS_ISSUED:ANY", NULL, ISSUED_SLOTS,
	      "Micro-operations issued, on wrong paths too"),
	EVENT(0x01c2, "UOPS_RETIRED:HEAVY", NULL, SLOTS(HEAVY),
	      "Slots that retired, of instructions with several micro-operations"),
	EVENT(0x04a4, "TOPDOWN:BAD_SPEC_SLOTS", NULL, BAD_SPECULATION_SLOTS,
	      "Slots lost to mispredictions; machine clears are not modelled"),
	EVENT(0x08a4, "TOPDOWN:BR_MISPREDICT_SLOTS", NULL, BAD_SPECULATION_SLOTS,
	      "Slots lost to mispredictions"),
	EVENT(0x10a4, "TOPDOWN:MEMORY_BOUND_SLOTS", NULL, SLOTS(MEMORY_BOUND),
	      "Slots that the back end could not take because of memory"),
	EVENT(0x600019c, "IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE", NULL, FETCH_STALLS,
	      "Stalls of the front end"),
	EVENT(0x01ad, "INT_MISC:RECOVERY_CYCLES", NULL, RECOVERY_CYCLES,
	      "Cycles of recovery from mispredictions"),
	EVENT(0x10401ad, "INT_MISC:CLEARS_COUNT", NULL, MISPREDICTS, "Recoveries from mispredictions"),
	UOP_DROPPING(0x10ad),
	EVENT_SUM(0x50021a6, "EXE_ACTIVITY:BOUND_ON_LOADS", NULL, "Stalls for loads", LOAD_STALLS),
	EVENT_SUM(0x3000347, "MEMORY_ACTIVITY:STALLS_L1D_MISS", NULL,
		  "Stalls for loads that miss L1", STALLS_PAST_L1),
	EVENT_SUM(0x5000547, "MEMORY_ACTIVITY:STALLS_L2_MISS", NULL,
		  "Stalls for loads that miss L2", STALLS_PAST_L2),
	EVENT_SUM(0x9000947, "MEMORY_ACTIVITY:STALLS_L3_MISS", NULL,
		  "Stalls for loads that miss L3", STALLS_PAST_L3),
	END_OF_EVENTS,
};

static const struct event_row never[] = {
	TSX(0x01c9, "RTM_RETIRED:START"),
	TSX(0x02c9, "RTM_RETIRED:COMMIT"),
	TSX(0x04c9, "RTM_RETIRED:ABORTED"),
	TSX(0x08c9, "RTM_RETIRED:ABORTED_MEM"),
	TSX(0x20c9, "RTM_RETIRED:ABORTED_UNFRIENDLY"),
	TSX(0x40c9, "RTM_RETIRED:ABORTED_MEMTYPE"),
	TSX(0x80c9, "RTM_RETIRED:ABORTED_EVENTS"),
	TSX(0x0154, "TX_MEM:ABORT_CONFLICT"),
	TSX(0x0254, "TX_MEM:ABORT_CAPACITY_WRITE"),
	TSX(0x8054, "TX_MEM:ABORT_CAPACITY_READ"),
	LACKING("LBR stack", 0x20cc, "MISC_RETIRED:LBR_INSERTS"),
	END_OF_EVENTS,
};

static const struct offcore_layout offcore = {
	.codes = { 0x012a, 0x012b },
	.valid_bits = LOW_BITS(38),
	.memory = { BIT(26), SNOOP_NOT_NEEDED },
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(48), 12 },
	[VPMU_PART_L2] = { MIB(2), 16 }, [VPMU_PART_L3] = { MIB(30), 15 },
	[VPMU_PART_ITLB] = { 256, 8 }, [VPMU_PART_DTLB] = { 96, 6 }, [VPMU_PART_TLB2] = { 2048, 16 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(32768, 24, 4096, 32),
} };

const struct vpmu_model sapphirerapids_model = {
	.info = {
		.name = "sapphirerapids",
		.description = "Intel version 5, with two levels of top-down metrics",
		INTEL_CPU,
		.general_counters = 8,
		.fixed_counters = 4,
		.fixed_codes = (const uint64_t[]){ 0x100, 0, 0x300, 0x400 },
		.qemu_cpu = "SapphireRapids-v2,hle=off,rtm=off,tsx-ldtrk=off",
		.core = "sapphirerapids",
		.slots = 6,
		.cpu_flags = AVX2_CPU_FLAGS " adx rdseed clflushopt clwb sha_ni rdpid pku vaes",
		/* TCG has no AVX-512. */
		.compiler_option = "-march=skylake",
		.libpfm_name = "spr",
		.replaces = "icelake",
	},
	.family = &intel_family,
	.features = INTEL_V5 | INTEL_FULL_WIDTH | INTEL_OFFCORE | RECORDING | INTEL_SPLIT_LATENCY |
		    TOP_DOWN,
	.details = &offcore,
	.general_width = 48,
	.fixed_width = 48,
	.inner_counters = LEVEL_2_METRICS,
	.cpus = CPU_LIST(CPU(6, 0x8f), CPU(6, 0xcf)),
	/* Granite Rapids. */
	.similar_cpus = CPU_LIST(CPU(6, 0xad)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		intel_since_core2, intel_since_haswell, intel_since_skylake, intel_fp_arith,
		intel_fp_arith_512, intel_since_icelake, events, intel_since_haswell_modelled,
		intel_since_skylake_modelled, intel_since_icelake_modelled, modelled,
		intel_since_haswell_timed, intel_since_skylake_timed, intel_since_icelake_timed,
		timed, never),
};
/* clang-format on */
