// SPDX-License-Identifier: MIT
/* Core 2: Merom and Penryn. */
#include "models/x86/intel-events.h"
#include "models/x86/intel.h"

/* clang-format off */
/* Nothing runs speculatively, so the branches executed are those retired. */
static const struct event_row events[] = {
	EVENT(0x013c, "CPU_CLK_UNHALTED:BUS", "bus-cycles", REF_CYCLES,
	      "Reference cycles, at the TSC's rate; ref-cycles counts the same"),
	EVENT(0x00c4, "BRANCH_INSTRUCTIONS_RETIRED", "branches", BRANCHES, "Branches, far ones too"),
	UMASK(0x03c4, "BR_INST_RETIRED:PRED_NOT_TAKEN:MISPRED_NOT_TAKEN", NOT_TAKEN,
	      "Branches not taken"),
	UMASK(0x0cc4, "BR_INST_RETIRED:TAKEN", NEAR_TAKEN | FAR_BRANCHES, "Branches taken"),
	EVENT(0x01c0, "INST_RETIRED:LOADS", NULL, LOADS, "Instructions that read memory"),
	EVENT(0x02c0, "INST_RETIRED:STORES", NULL, STORES, "Instructions that write memory"),
	EVENT(0x0088, "BR_INST_EXEC", NULL, BRANCHES, "Branches"),
	EVENT(0x008b, "BR_CND_EXEC", NULL, CONDITIONAL, "Conditional branches"),
	EVENT(0x008d, "BR_IND_EXEC", NULL, INDIRECT, "Near indirect jumps and calls"),
	EVENT(0x008f, "BR_RET_EXEC", NULL, RETURNS, "Near returns"),
	EVENT(0x0092, "BR_CALL_EXEC", NULL, CALLS, "Near calls"),
	EVENT(0x0094, "BR_IND_CALL_EXEC", NULL, INDIRECT_CALLS, "Near indirect calls"),
	END_OF_EVENTS,
};

static const struct event_row modelled[] = {
	EVENT(0x00c5, "MISPREDICTED_BRANCH_RETIRED", "branch-misses", MISPREDICTS,
	      "Mispredicted branches"),
	EVENT(0x02c4, "BR_INST_RETIRED:MISPRED_NOT_TAKEN", NULL, NOT_TAKEN_MISSES,
	      "Mispredicted branches not taken"),
	EVENT(0x08c4, "BR_INST_RETIRED:MISPRED_TAKEN", NULL, TAKEN_MISSES,
	      "Mispredicted branches taken"),
	EVENT(0x0089, "BR_MISSP_EXEC", NULL, MISPREDICTS, "Mispredicted branches"),
	EVENT(0x008c, "BR_CND_MISSP_EXEC", NULL, CONDITIONAL_MISSES,
	      "Mispredicted conditional branches"),
	EVENT(0x008e, "BR_IND_MISSP_EXEC", NULL, INDIRECT_MISSES,
	      "Mispredicted indirect jumps and calls"),
	EVENT(0x0090, "BR_RET_MISSP_EXEC", NULL, RETURN_MISSES, "Mispredicted returns"),
	EVENT(0x0093, "BR_CALL_MISSP_EXEC", NULL, CALL_MISSES, "Mispredicted calls"),

	EVENT(0x0f40, "L1D_CACHE_LD:MESI", "L1-dcache-loads", LOAD_LINES, "Reads of L1"),
	EVENT(0x0140, "L1D_CACHE_LD:I_STATE", "L1-dcache-load-misses", LOAD_LINES & PAST_L1,
	      "Loads that miss L1"),
	EVENT(0x0f41, "L1D_CACHE_ST:MESI", "L1-dcache-stores", STORE_LINES, "Writes to L1"),
	EVENT(0x0141, "L1D_CACHE_ST:I_STATE", "L1-dcache-store-misses", STORE_LINES & PAST_L1,
	      "Stores that miss L1"),
	EVENT(0x0143, "L1D_ALL_REF", NULL, DATA_LINES, "Reads and writes of L1"),
	EVENT(0x0243, "L1D_ALL_CACHE_REF", NULL, DATA_LINES, "Reads and writes of L1"),
	EVENT(0x0f45, "L1D_REPL", NULL, DATA_LINES & PAST_L1, "Loads and stores that miss L1"),
	EVENT(0x0080, "L1I_READS", "L1-icache-loads", ABSENT, "Fetches"),
	EVENT(0x0081, "L1I_MISSES", "L1-icache-load-misses", FETCH_LINES & PAST_L1,
	      "Fetches that miss L1"),
	EVENT(0x01cb, "MEM_LOAD_RETIRED:L1D_MISS", NULL, LOAD_LINES & PAST_L1, "Loads that miss L1"),
	EVENT(0x02cb, "MEM_LOAD_RETIRED:L1D_LINE_MISS", NULL, LOAD_LINES & PAST_L1,
	      "Loads that miss L1"),
	EVENT(0x04cb, "MEM_LOAD_RETIRED:L2_MISS", NULL, LOAD_LINES & PAST_L2, "Loads that miss L2"),
	EVENT(0x08cb, "MEM_LOAD_RETIRED:L2_LINE_MISS", NULL, LOAD_LINES & PAST_L2,
	      "Loads that miss L2"),

	EVENT(0x4f2e, "LLC_REFERENCES", "cache-references", PAST_L1, "References that reach L2"),
	EVENT(0x412e, "LLC_MISSES", "cache-misses", PAST_L2, "References that miss L2"),
	EVENT(0x7f2e, "L2_RQSTS:SELF:ANY:MESI", NULL, PAST_L1, "References that reach L2"),
	EVENT(0x712e, "L2_RQSTS:SELF:ANY:I_STATE", NULL, PAST_L2, "References that miss L2"),
	EVENT(0x4f29, "L2_LD:SELF:EXCL_PREFETCH:MESI", "LLC-loads", LOAD_LINES & PAST_L1,
	      "Loads that reach L2"),
	EVENT(0x4129, "L2_LD:SELF:EXCL_PREFETCH:I_STATE", "LLC-load-misses", LOAD_LINES & PAST_L2,
	      "Loads that miss L2"),
	EVENT(0x7f29, "L2_LD:SELF:ANY:MESI", NULL, LOAD_LINES & PAST_L1, "Loads that reach L2"),
	EVENT(0x7129, "L2_LD:SELF:ANY:I_STATE", NULL, LOAD_LINES & PAST_L2, "Loads that miss L2"),
	EVENT(0x4f2a, "L2_ST:SELF:MESI", "LLC-stores", STORE_LINES & PAST_L1, "Stores that reach L2"),
	EVENT(0x412a, "L2_ST:SELF:I_STATE", "LLC-store-misses", STORE_LINES & PAST_L2,
	      "Stores that miss L2"),
	EVENT(0x4f28, "L2_IFETCH:SELF:MESI", NULL, FETCH_LINES & PAST_L1, "Fetches that reach L2"),
	EVENT(0x4128, "L2_IFETCH:SELF:I_STATE", NULL, FETCH_LINES & PAST_L2, "Fetches that miss L2"),
	EVENT(0x7024, "L2_LINES_IN:SELF:ANY", NULL, PAST_L2, "Lines brought into L2"),
	EVENT(0x4024, "L2_LINES_IN:SELF:EXCL_PREFETCH", NULL, PAST_L2, "Lines brought into L2"),
	EVENT(0x4066, "BUS_TRANS_RFO:SELF", NULL, STORE_LINES & PAST_L2, "Stores that miss L2"),
	EVENT(0x4068, "BUS_TRANS_IFETCH:SELF", NULL, FETCH_LINES & PAST_L2, "Fetches that miss L2"),

	/* Intel calls the two levels for data L0 and DTLB. Fetches have only one. */
	EVENT(0x0108, "DTLB_MISSES:ANY", NULL, DATA_WALKS, "Loads and stores that miss both TLBs"),
	EVENT(0x0208, "DTLB_MISSES:MISS_LD", "dTLB-load-misses", WALKS(LOAD),
	      "Loads that miss both TLBs"),
	EVENT(0x0808, "DTLB_MISSES:MISS_ST", "dTLB-store-misses", WALKS(STORE),
	      "Stores that miss both TLBs"),
	EVENT(0x0408, "DTLB_MISSES:L0_MISS_LD", NULL, TLB1_MISSES(LOAD),
	      "Loads that miss the first TLB"),
	EVENT(0x10cb, "MEM_LOAD_RETIRED:DTLB_MISS", NULL, WALKS(LOAD), "Loads that miss both TLBs"),
	EVENT(0x1282, "ITLB:MISSES", "iTLB-load-misses", TLB1_MISSES(FETCH),
	      "Fetches that miss the first TLB"),
	END_OF_EVENTS,
};

static const struct event_row timed[] = {
	EVENT(0x0fc2, "UOPS_RETIRED:ANY", NULL, UOPS, "Micro-operations retired"),
	EVENT(0x10dc, "RESOURCE_STALLS:BR_MISS_CLEAR", NULL, RECOVERY_CYCLES,
	      "Cycles of recovery from mispredictions"),
	EVENT_SUM(0x1fdc, "RESOURCE_STALLS:ANY", NULL, "Stalls of the back end, and recovery",
		  ONCE(RECOVERY_CYCLES), BACK_END_STALLS),
	END_OF_EVENTS,
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(32), 8 },
	[VPMU_PART_L2] = { MIB(6), 24 }, [VPMU_PART_L3] = { 0, 1 },
	[VPMU_PART_ITLB] = { 128, 4 }, [VPMU_PART_DTLB] = { 16, 4 }, [VPMU_PART_TLB2] = { 256, 4 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(4096, 16, 512, 16),
} };

const struct vpmu_model core2_model = {
	.info = {
		.name = "core2",
		.description = "Intel version 2, without full-width writes",
		INTEL_CPU,
		.general_counters = 2,
		.fixed_counters = 3,
		.fixed_codes = (const uint64_t[]){ 0, 0, 0x300 },
		.qemu_cpu = "Penryn",
		.core = "core2",
		.slots = 4,
		.cpu_flags = "cx16 lahf_lm ssse3 sse4_1",
		.compiler_option = "-march=core2",
		.libpfm_name = "core",
	},
	.family = &intel_family,
	.general_width = 40,
	.fixed_width = 40,
	.cpus = CPU_LIST(CPU(6, 0x0f), CPU(6, 0x16), CPU(6, 0x17), CPU(6, 0x1d)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		intel_since_core2, events, modelled, timed),
};
/* clang-format on */
