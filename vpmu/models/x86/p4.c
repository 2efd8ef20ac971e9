// SPDX-License-Identifier: MIT
/* The Pentium 4. */
#include "models/x86/netburst-driver.h"
#include "models/x86/netburst.h"

/* clang-format off */
#define CODE NETBURST_CODE

static const struct event_row events[] = {
	EVENT(CODE(24, 0x1), "global_power_events:RUNNING", "cycles", CYCLES, "Core cycles"),
	EVENT(CODE(36, 0xff) | CCCR_EVERY_CYCLE,
	      "execution_event:NBOGUS0:NBOGUS1:NBOGUS2:NBOGUS3:BOGUS0:BOGUS1:BOGUS2:BOGUS3:cmpl:thr=15",
	      NULL, CYCLES, "Core cycles, through another ESCR"),
	EVENT(CODE(22, 0x8000) | CCCR_EVERY_CYCLE, "x87_FP_uop:ALL:cmpl:thr=15", NULL, CYCLES,
	      "Core cycles; in a guest, those of both threads"),
	EVENT(CODE(38, 0x5), "instr_retired:NBOGUSNTAG:BOGUSNTAG", "instructions", INSTRUCTIONS,
	      "Instructions retired"),
	UMASK(CODE(38, 0x1), "instr_retired:NBOGUSNTAG", INSTRUCTIONS, "Instructions retired"),
	UMASK(CODE(38, 0x2), "instr_retired:NBOGUSTAG", ABSENT, "Tagged instructions"),
	UMASK(CODE(38, 0x4), "instr_retired:BOGUSNTAG", ABSENT, "Cancelled instructions"),
	UMASK(CODE(38, 0x8), "instr_retired:BOGUSTAG", ABSENT, "Cancelled, tagged instructions"),
	EVENT(CODE(45, 0x1), "instr_completed:NBOGUS", NULL, INSTRUCTIONS, "Instructions completed"),
	EVENT(CODE(41, 0xf), "branch_retired:MMNP:MMNM:MMTP:MMTM", NULL, BRANCHES, "All branches"),
	EVENT(CODE(41, 0x3), "branch_retired:MMNP:MMNM", NULL, NOT_TAKEN, "Branches not taken"),
	EVENT(CODE(41, 0xc), "branch_retired:MMTP:MMTM", NULL, NEAR_TAKEN | FAR_BRANCHES,
	      "Branches taken"),
	EVENT(CODE(28, 0x1e), "retired_branch_type:CONDITIONAL:CALL:RETURN:INDIRECT", "branches",
	      CONDITIONAL | CALLS | RETURNS | INDIRECT, "Near branches, but for direct jumps"),
	UMASK(CODE(28, 0x02), "retired_branch_type:CONDITIONAL", CONDITIONAL, "Conditional branches"),
	UMASK(CODE(28, 0x04), "retired_branch_type:CALL", CALLS, "Near calls"),
	UMASK(CODE(28, 0x08), "retired_branch_type:RETURN", RETURNS, "Near returns"),
	UMASK(CODE(28, 0x10), "retired_branch_type:INDIRECT", RETURNS | INDIRECT,
	      "Returns, and indirect calls and jumps"),
	EVENT(CODE(42, 0x1), "mispred_branch_retired:BOGUS", "branch-misses", MISPREDICTS,
	      "Mispredicted branches"),
	EVENT(CODE(41, 0xa), "branch_retired:MMNM:MMTM", NULL, MISPREDICTS, "Mispredicted branches"),
	EVENT(CODE(41, 0x2), "branch_retired:MMNM", NULL, NOT_TAKEN_MISSES,
	      "Mispredicted branches not taken"),
	EVENT(CODE(41, 0x8), "branch_retired:MMTM", NULL, TAKEN_MISSES,
	      "Mispredicted branches taken"),
	EVENT(CODE(9, 0x3f), "BSQ_cache_reference:RD_2ndL_HITS:RD_2ndL_HITE:RD_2ndL_HITM:"
	      "RD_3rdL_HITS:RD_3rdL_HITE:RD_3rdL_HITM", "cache-references", FROM_L2 | FROM_L3,
	      "References that hit L2"),
	EVENT(CODE(9, 0x700), "BSQ_cache_reference:RD_2ndL_MISS:RD_3rdL_MISS:WR_2ndL_MISS",
	      "cache-misses", PAST_L2, "References that miss L2"),
	EVENT(CODE(2, 0x2), "ITLB_reference:MISS", "iTLB-load-misses", TLB1_MISSES(FETCH),
	      "Fetches that miss the first TLB"),
	EVENT(CODE(39, 0x1), "uops_retired:NBOGUS", NULL, UOPS, "Micro-operations retired"),
	EVENT(CODE(22, 0x8000), "x87_FP_uop:ALL", NULL, ABSENT, "x87 operations of both threads"),
	END_OF_EVENTS,
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(16), 8 }, [VPMU_PART_L1D] = { KIB(16), 8 },
	[VPMU_PART_L2] = { MIB(1), 8 }, [VPMU_PART_L3] = { 0, 1 },
	[VPMU_PART_ITLB] = { 128, 4 }, [VPMU_PART_DTLB] = { 64, 64 }, [VPMU_PART_TLB2] = { 0, 1 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(4096, 16, 512, 16),
} };

const struct vpmu_model p4_model = {
	.info = {
		.name = "p4",
		.description = "NetBurst, shared by both threads",
		INTEL_CPU,
		.general_counters = NETBURST_COUNTERS,
		.sharing_threads = 2,
		/* Family 15, model 6: the last Pentium 4. */
		.qemu_cpu = "kvm64",
		.core = "p4",
		.slots = 3,
		.cpu_flags = "cx16",
		.compiler_option = "-march=nocona",
		.libpfm_name = "netburst_p",
	},
	.family = &netburst_family,
	.backend = &netburst_backend,
	.general_width = 40,
	.cpus = CPU_LIST(CPU_FAMILIES(0xf, 0xf)),
	.geometry = &geometry,
	.events = EVENT_LISTS(events),
};
/* clang-format on */
