// SPDX-License-Identifier: MIT
/* K8: the Athlon 64 and the first Opterons. */
#include "models/x86/amd-events.h"
#include "models/x86/amd.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(0x76, "CPU_CLK_UNHALTED", "cycles", CYCLES, "Core cycles"),
	EVENT(0xc0, "RETIRED_INSTRUCTIONS", "instructions", INSTRUCTIONS, "Instructions retired"),
	EVENT(0xc2, "RETIRED_BRANCH_INSTRUCTIONS", "branches", BRANCHES, "Branches, far ones too"),
	EVENT(0xc4, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", NULL, NEAR_TAKEN | FAR_BRANCHES,
	      "Branches taken"),
	EVENT(0xc6, "RETIRED_FAR_CONTROL_TRANSFERS", NULL, FAR_BRANCHES,
	      "Far branches, system calls and their returns"),
	EVENT(0xc8, "RETIRED_NEAR_RETURNS", NULL, RETURNS, "Near returns"),
	END_OF_EVENTS,
};

/* Linux gives K8 three unit masks that only later families define. */
static const struct event_row modelled[] = {
	EVENT(0xc3, "RETIRED_MISPREDICTED_BRANCH_INSTRUCTIONS", "branch-misses",
	      MISPREDICTS | FAR_BRANCHES, "Mispredicted branches, and all far ones"),
	EVENT(0xca, "RETIRED_INDIRECT_BRANCHES_MISPREDICTED", NULL, INDIRECT_MISSES,
	      "Mispredicted indirect jumps and calls"),

	EVENT(0x0041, "DATA_CACHE_MISSES", NULL, DATA_LINES & PAST_L1,
	      "Loads and stores that miss L1"),
	EVENT(0x0141, "DATA_CACHE_MISSES", "L1-dcache-load-misses", DATA_LINES & PAST_L1,
	      "The same, as Linux encodes it"),
	UMASK(0x1e42, "DATA_CACHE_REFILLS:L2_SHARED:L2_EXCLUSIVE:L2_OWNED:L2_MODIFIED",
	      DATA_LINES & FROM_L2, "Loads and stores that hit L2"),
	UMASK(0x0142, "DATA_CACHE_REFILLS:SYSTEM", DATA_LINES & PAST_L2,
	      "Loads and stores that miss L2"),
	EVENT(0x1f43, "DATA_CACHE_REFILLS_FROM_SYSTEM:ALL", NULL, DATA_LINES & PAST_L2,
	      "Loads and stores that miss L2"),

	EVENT(0x077d, "REQUESTS_TO_L2:INSTRUCTIONS:DATA:TLB_WALK", "cache-references", PAST_L1,
	      "References that reach L2"),
	EVENT(0x037d, "REQUESTS_TO_L2:INSTRUCTIONS:DATA", "LLC-loads", PAST_L1,
	      "References that reach L2"),
	EVENT(0x1f7d, "REQUESTS_TO_L2:ALL", NULL, PAST_L1, "References that reach L2"),
	EVENT(0x017d, "REQUESTS_TO_L2:INSTRUCTIONS", NULL, FETCH_LINES & PAST_L1,
	      "Fetches that reach L2"),
	EVENT(0x027d, "REQUESTS_TO_L2:DATA", NULL, DATA_LINES & PAST_L1,
	      "Loads and stores that reach L2"),
	EVENT(0x077e, "L2_CACHE_MISS:ALL", "cache-misses", PAST_L2, "References that miss L2"),
	EVENT(0x037e, "L2_CACHE_MISS:INSTRUCTIONS:DATA", "LLC-load-misses", PAST_L2,
	      "References that miss L2"),
	EVENT(0x017e, "L2_CACHE_MISS:INSTRUCTIONS", NULL, FETCH_LINES & PAST_L2,
	      "Fetches that miss L2"),
	EVENT(0x027e, "L2_CACHE_MISS:DATA", NULL, DATA_LINES & PAST_L2,
	      "Loads and stores that miss L2"),
	EVENT(0x017f, "L2_FILL_WRITEBACK:L2_FILLS", "LLC-stores", ABSENT, "Lines that L1 evicts"),

	EVENT(0x0045, "L1_DTLB_MISS_AND_L2_DTLB_HIT", NULL, DATA_TLB2_HITS,
	      "Loads and stores that hit the second TLB"),
	EVENT(0x0046, "L1_DTLB_AND_L2_DTLB_MISS", NULL, DATA_WALKS,
	      "Loads and stores that miss both TLBs"),
	EVENT(0x0746, "L1_DTLB_AND_L2_DTLB_MISS", "dTLB-load-misses", DATA_WALKS,
	      "The same, as Linux encodes it"),
	EVENT(0x0084, "L1_ITLB_MISS_AND_L2_ITLB_HIT", NULL, TLB2_HITS(FETCH),
	      "Fetches that hit the second TLB"),
	EVENT(0x0085, "L1_ITLB_MISS_AND_L2_ITLB_MISS", NULL, WALKS(FETCH),
	      "Fetches that miss both TLBs"),
	EVENT(0x0385, "L1_ITLB_MISS_AND_L2_ITLB_MISS", "iTLB-load-misses", WALKS(FETCH),
	      "The same, as Linux encodes it"),
	END_OF_EVENTS,
};

static const struct event_row timed[] = {
	EVENT(0xc1, "RETIRED_UOPS", NULL, UOPS, "Micro-operations retired"),
	EVENT(0xd0, "DECODER_EMPTY", "stalled-cycles-frontend", FETCH_STALLS,
	      "Stalls of the front end"),
	EVENT_SUM(0xd1, "DISPATCH_STALLS", "stalled-cycles-backend",
		  "Stalls of the back end, and recovery", ONCE(RECOVERY_CYCLES), BACK_END_STALLS),
	EVENT(0xd2, "DISPATCH_STALL_FOR_BRANCH_ABORT", NULL, RECOVERY_CYCLES,
	      "Cycles of recovery from mispredictions"),
	END_OF_EVENTS,
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(64), 2 }, [VPMU_PART_L1D] = { KIB(64), 2 },
	[VPMU_PART_L2] = { MIB(1), 16 }, [VPMU_PART_L3] = { 0, 1 },
	[VPMU_PART_ITLB] = { 32, 32 }, [VPMU_PART_DTLB] = { 32, 32 }, [VPMU_PART_TLB2] = { 512, 4 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(16384, 16, 512, 12),
} };

const struct vpmu_model k8_model = {
	.info = {
		.name = "k8",
		.description = "AMD's four legacy counters",
		AMD_CPU,
		.general_counters = 4,
		.qemu_cpu = "Opteron_G2",
		.core = "k8",
		.slots = 3,
		.cpu_flags = "cx16 lahf_lm",
		.compiler_option = "-march=x86-64",
		.libpfm_name = "amd64_k8_revf",
	},
	.family = &amd_family,
	.general_width = 48,
	.cpus = CPU_LIST(CPU_FAMILIES(0xf, 0xf)),
	.similar_cpus = CPU_LIST(CPU_FAMILIES(6, 0x16)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		events, amd_since_k8_modelled, modelled, timed),
};
/* clang-format on */
