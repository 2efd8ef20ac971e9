// SPDX-License-Identifier: MIT
#include "models/x86/intel-events.h"

/* clang-format off */
const struct event_row intel_since_core2[] = {
	EVENT(0x003c, "UNHALTED_CORE_CYCLES", "cycles", CYCLES, "Core cycles"),
	EVENT(0x00c0, "INSTRUCTION_RETIRED", "instructions", INSTRUCTIONS, "Instructions retired"),
	END_OF_EVENTS,
};

const struct event_row intel_since_haswell[] = {
	EVENT(0x013c, "CPU_CLK_UNHALTED:REF_XCLK", "bus-cycles", REF_CYCLES,
	      "Reference cycles, at the TSC's rate; ref-cycles counts the same"),
	EVENT(0x00c4, "BR_INST_RETIRED:ALL_BRANCHES", "branches", BRANCHES,
	      "Branches, far ones too"),
	UMASK(0x02c4, "BR_INST_RETIRED:NEAR_CALL", CALLS, "Near calls"),
	UMASK(0x08c4, "BR_INST_RETIRED:NEAR_RETURN", RETURNS, "Near returns"),
	UMASK(0x20c4, "BR_INST_RETIRED:NEAR_TAKEN", NEAR_TAKEN, "Near branches taken"),
	UMASK(0x40c4, "BR_INST_RETIRED:FAR_BRANCH", FAR_BRANCHES,
	      "Far branches, system calls and their returns"),
	END_OF_EVENTS,
};

const struct event_row intel_before_icelake[] = {
	UMASK(0x01c4, "BR_INST_RETIRED:CONDITIONAL", CONDITIONAL, "Conditional branches"),
	UMASK(0x10c4, "BR_INST_RETIRED:NOT_TAKEN", NOT_TAKEN, "Branches not taken"),
	EVENT(0x04c4, "BR_INST_RETIRED:ALL_BRANCHES_PEBS", NULL, BRANCHES, "Branches"),
	EVENT(0x01c0, "INST_RETIRED:PREC_DIST", NULL, INSTRUCTIONS, "Instructions retired"),
	END_OF_EVENTS,
};

const struct event_row intel_before_skylake[] = {
	EVENT(0x81d0, "MEM_UOPS_RETIRED:ALL_LOADS", "L1-dcache-loads", LOAD_UOPS,
	      "Micro-operations that read memory"),
	EVENT(0x82d0, "MEM_UOPS_RETIRED:ALL_STORES", "L1-dcache-stores", STORE_UOPS,
	      "Micro-operations that write memory"),
	END_OF_EVENTS,
};

const struct event_row intel_since_skylake[] = {
	EVENT(0x81d0, "MEM_INST_RETIRED:ALL_LOADS", "L1-dcache-loads", LOADS,
	      "Instructions that read memory"),
	EVENT(0x82d0, "MEM_INST_RETIRED:ALL_STORES", "L1-dcache-stores", STORES,
	      "Instructions that write memory"),
	END_OF_EVENTS,
};

const struct event_row intel_since_icelake[] = {
	UMASK(0x11c4, "BR_INST_RETIRED:COND", CONDITIONAL, "Conditional branches"),
	UMASK(0x01c4, "BR_INST_RETIRED:COND_TAKEN", COND_TAKEN, "Conditional branches taken"),
	UMASK(0x10c4, "BR_INST_RETIRED:COND_NTAKEN", NOT_TAKEN, "Branches not taken"),
	UMASK(0x80c4, "BR_INST_RETIRED:INDIRECT", INDIRECT, "Near indirect jumps and calls"),
	END_OF_EVENTS,
};

const struct event_row intel_fp_arith[] = {
	UMASK(0x01c7, "FP_ARITH_INST_RETIRED:SCALAR_DOUBLE", FP(SCALAR_DOUBLE),
	      "Scalar double-precision arithmetic"),
	UMASK(0x02c7, "FP_ARITH_INST_RETIRED:SCALAR_SINGLE", FP(SCALAR_SINGLE),
	      "Scalar single-precision arithmetic"),
	UMASK(0x04c7, "FP_ARITH_INST_RETIRED:128B_PACKED_DOUBLE", FP(128_DOUBLE),
	      "128-bit double-precision arithmetic"),
	UMASK(0x08c7, "FP_ARITH_INST_RETIRED:128B_PACKED_SINGLE", FP(128_SINGLE),
	      "128-bit single-precision arithmetic"),
	UMASK(0x10c7, "FP_ARITH_INST_RETIRED:256B_PACKED_DOUBLE", FP(256_DOUBLE),
	      "256-bit double-precision arithmetic"),
	UMASK(0x20c7, "FP_ARITH_INST_RETIRED:256B_PACKED_SINGLE", FP(256_SINGLE),
	      "256-bit single-precision arithmetic"),
	END_OF_EVENTS,
};

const struct event_row intel_fp_arith_512[] = {
	UMASK(0x40c7, "FP_ARITH_INST_RETIRED:512B_PACKED_DOUBLE", FP(512_DOUBLE),
	      "512-bit double-precision arithmetic; the emulated CPU has none"),
	UMASK(0x80c7, "FP_ARITH_INST_RETIRED:512B_PACKED_SINGLE", FP(512_SINGLE),
	      "512-bit single-precision arithmetic; the emulated CPU has none"),
	END_OF_EVENTS,
};

const struct event_row intel_since_haswell_modelled[] = {
	EVENT(0x00c5, "BR_MISP_RETIRED:ALL_BRANCHES", "branch-misses", MISPREDICTS,
	      "Mispredicted branches"),
	UMASK(0x20c5, "BR_MISP_RETIRED:NEAR_TAKEN", TAKEN_MISSES, "Mispredicted branches taken"),

	/* The mask is a set of kinds times a set of outcomes, so ORing these gives its meaning. */
	UMASK(0x2124, "L2_RQSTS:DEMAND_DATA_RD_MISS", LOAD_LINES & PAST_L2, "Loads that miss L2"),
	UMASK(0x2224, "L2_RQSTS:RFO_MISS", STORE_LINES & PAST_L2, "Stores that miss L2"),
	UMASK(0x2424, "L2_RQSTS:CODE_RD_MISS", FETCH_LINES & PAST_L2, "Fetches that miss L2"),
	UMASK(0x2724, "L2_RQSTS:ALL_DEMAND_MISS", PAST_L2, "References that miss L2"),
	UMASK(0xc124, "L2_RQSTS:DEMAND_DATA_RD_HIT", LOAD_LINES & FROM_L2, "Loads that hit L2"),
	UMASK(0xc224, "L2_RQSTS:RFO_HIT", STORE_LINES & FROM_L2, "Stores that hit L2"),
	UMASK(0xc424, "L2_RQSTS:CODE_RD_HIT", FETCH_LINES & FROM_L2, "Fetches that hit L2"),
	UMASK(0xe224, "L2_RQSTS:ALL_RFO", STORE_LINES & PAST_L1, "Stores that reach L2"),
	UMASK(0xe724, "L2_RQSTS:ALL_DEMAND_REFERENCES", PAST_L1, "References that reach L2"),

	EVENT(0x4f2e, "LONGEST_LAT_CACHE:REFERENCE", "cache-references", PAST_L2,
	      "References that reach L3"),
	EVENT(0x412e, "LONGEST_LAT_CACHE:MISS", "cache-misses", FROM_MEMORY,
	      "References that miss L3"),
	END_OF_EVENTS,
};

const struct event_row intel_before_sapphirerapids_modelled[] = {
	EVENT(0x0151, "L1D:REPLACEMENT", "L1-dcache-load-misses", DATA_LINES & PAST_L1,
	      "Loads and stores that miss L1"),
	UMASK(0xe124, "L2_RQSTS:ALL_DEMAND_DATA_RD", LOAD_LINES & PAST_L1, "Loads that reach L2"),
	UMASK(0xe424, "L2_RQSTS:ALL_CODE_RD", FETCH_LINES & PAST_L1, "Fetches that reach L2"),
	UMASK(0x01b0, "OFFCORE_REQUESTS:DEMAND_DATA_RD", LOAD_LINES & PAST_L2, "Loads that reach L3"),
	UMASK(0x02b0, "OFFCORE_REQUESTS:DEMAND_CODE_RD", FETCH_LINES & PAST_L2,
	      "Fetches that reach L3"),
	UMASK(0x04b0, "OFFCORE_REQUESTS:DEMAND_RFO", STORE_LINES & PAST_L2, "Stores that reach L3"),
	UMASK(0x08b0, "OFFCORE_REQUESTS:ALL_DATA_RD", LOAD_LINES & PAST_L2, "Loads that reach L3"),

	EVENT(0x0e08, "DTLB_LOAD_MISSES:WALK_COMPLETED", "dTLB-load-misses", WALKS(LOAD),
	      "Loads that miss both TLBs"),
	EVENT(0x0e49, "DTLB_STORE_MISSES:WALK_COMPLETED", "dTLB-store-misses", WALKS(STORE),
	      "Stores that miss both TLBs"),
	EVENT(0x0e85, "ITLB_MISSES:WALK_COMPLETED", "iTLB-load-misses", WALKS(FETCH),
	      "Fetches that miss both TLBs"),
	END_OF_EVENTS,
};

const struct event_row intel_before_icelake_modelled[] = {
	UMASK(0x01c5, "BR_MISP_RETIRED:CONDITIONAL", CONDITIONAL_MISSES,
	      "Mispredicted conditional branches"),
	EVENT(0x04c5, "BR_MISP_RETIRED:ALL_BRANCHES_PEBS", NULL, MISPREDICTS, "Mispredicted branches"),
	EVENT(0x3f24, "L2_RQSTS:MISS", NULL, PAST_L2, "References that miss L2"),
	EVENT(0xff24, "L2_RQSTS:REFERENCES", NULL, PAST_L1, "References that reach L2"),
	EVENT(0x0108, "DTLB_LOAD_MISSES:MISS_CAUSES_A_WALK", NULL, WALKS(LOAD),
	      "Loads that miss both TLBs"),
	EVENT(0x0149, "DTLB_STORE_MISSES:MISS_CAUSES_A_WALK", NULL, WALKS(STORE),
	      "Stores that miss both TLBs"),
	EVENT(0x0185, "ITLB_MISSES:MISS_CAUSES_A_WALK", NULL, WALKS(FETCH),
	      "Fetches that miss both TLBs"),
	END_OF_EVENTS,
};

/* Skylake renamed these, and kept their codes. */
#define RETIRED_LOADS(event) \
	UMASK(0x01d1, event ":L1_HIT", LOAD_LINES & FROM_L1, "Loads that hit L1"), \
	UMASK(0x02d1, event ":L2_HIT", LOAD_LINES & FROM_L2, "Loads that hit L2"), \
	UMASK(0x04d1, event ":L3_HIT", LOAD_LINES & FROM_L3, "Loads that hit L3"), \
	UMASK(0x08d1, event ":L1_MISS", LOAD_LINES & PAST_L1, "Loads that miss L1"), \
	UMASK(0x10d1, event ":L2_MISS", LOAD_LINES & PAST_L2, "Loads that miss L2"), \
	UMASK(0x20d1, event ":L3_MISS", LOAD_LINES & FROM_MEMORY, "Loads that miss L3")
#define RETIRED_WALKS(event) \
	UMASK(0x11d0, event ":STLB_MISS_LOADS", WALKS(LOAD), "Loads that miss both TLBs"), \
	UMASK(0x12d0, event ":STLB_MISS_STORES", WALKS(STORE), "Stores that miss both TLBs")

const struct event_row intel_before_skylake_modelled[] = {
	RETIRED_LOADS("MEM_LOAD_UOPS_RETIRED"),
	RETIRED_WALKS("MEM_UOPS_RETIRED"),
	EVENT(0x01d3, "MEM_LOAD_UOPS_L3_MISS_RETIRED:LOCAL_DRAM", NULL, LOAD_LINES & FROM_MEMORY,
	      "Loads that miss L3"),
	EVENT(0x0280, "ICACHE:MISSES", "L1-icache-load-misses", FETCH_LINES & PAST_L1,
	      "Fetches that miss L1"),
	UMASK(0x4124, "L2_RQSTS:DEMAND_DATA_RD_HIT", LOAD_LINES & FROM_L2,
	      "Loads that hit L2, as libpfm4 encodes it"),
	UMASK(0x4224, "L2_RQSTS:RFO_HIT", STORE_LINES & FROM_L2,
	      "Stores that hit L2, as libpfm4 encodes it"),
	UMASK(0x4424, "L2_RQSTS:CODE_RD_HIT", FETCH_LINES & FROM_L2,
	      "Fetches that hit L2, as libpfm4 encodes it"),
	UMASK(0x01f0, "L2_TRANS:DEMAND_DATA_RD", LOAD_LINES & PAST_L1, "Loads that reach L2"),
	UMASK(0x02f0, "L2_TRANS:RFO", STORE_LINES & PAST_L1, "Stores that reach L2"),
	UMASK(0x04f0, "L2_TRANS:CODE_RD", FETCH_LINES & PAST_L1, "Fetches that reach L2"),
	EVENT(0x07f1, "L2_LINES_IN:ALL", NULL, PAST_L2, "Lines brought into L2"),
	EVENT(0x6008, "DTLB_LOAD_MISSES:STLB_HIT", NULL, TLB2_HITS(LOAD),
	      "Loads that hit the second TLB"),
	EVENT(0x6049, "DTLB_STORE_MISSES:STLB_HIT", NULL, TLB2_HITS(STORE),
	      "Stores that hit the second TLB"),
	EVENT(0x6085, "ITLB_MISSES:STLB_HIT", "iTLB-loads", TLB2_HITS(FETCH),
	      "Fetches that hit the second TLB"),
	END_OF_EVENTS,
};

const struct event_row intel_since_skylake_modelled[] = {
	UMASK(0x08c5, "BR_MISP_RETIRED:RET", RETURN_MISSES, "Mispredicted returns"),
	RETIRED_LOADS("MEM_LOAD_RETIRED"),
	RETIRED_WALKS("MEM_INST_RETIRED"),
	END_OF_EVENTS,
};

const struct event_row intel_skylake_and_icelake_modelled[] = {
	EVENT(0x0283, "ICACHE_64B:IFTAG_MISS", "L1-icache-load-misses", FETCH_LINES & PAST_L1,
	      "Fetches that miss L1"),
	EVENT(0x1ff1, "L2_LINES_IN:ALL", NULL, PAST_L2, "Lines brought into L2"),
	UMASK(0x10b0, "OFFCORE_REQUESTS:L3_MISS_DEMAND_DATA_RD", LOAD_LINES & FROM_MEMORY,
	      "Loads that miss L3"),
	EVENT(0x2008, "DTLB_LOAD_MISSES:STLB_HIT", NULL, TLB2_HITS(LOAD),
	      "Loads that hit the second TLB"),
	EVENT(0x2049, "DTLB_STORE_MISSES:STLB_HIT", NULL, TLB2_HITS(STORE),
	      "Stores that hit the second TLB"),
	EVENT(0x2085, "ITLB_MISSES:STLB_HIT", "iTLB-loads", TLB2_HITS(FETCH),
	      "Fetches that hit the second TLB"),
	END_OF_EVENTS,
};

const struct event_row intel_since_icelake_modelled[] = {
	UMASK(0x11c5, "BR_MISP_RETIRED:COND", CONDITIONAL_MISSES, "Mispredicted conditional branches"),
	UMASK(0x01c5, "BR_MISP_RETIRED:COND_TAKEN", COND_TAKEN_MISSES,
	      "Mispredicted conditional branches taken"),
	UMASK(0x10c5, "BR_MISP_RETIRED:COND_NTAKEN", NOT_TAKEN_MISSES,
	      "Mispredicted branches not taken"),
	UMASK(0x02c5, "BR_MISP_RETIRED:INDIRECT_CALL", CALL_MISSES, "Mispredicted calls"),
	UMASK(0x80c5, "BR_MISP_RETIRED:INDIRECT", INDIRECT_MISSES,
	      "Mispredicted indirect jumps and calls"),
	EVENT(0x01d3, "MEM_LOAD_L3_MISS_RETIRED:LOCAL_DRAM", NULL, LOAD_LINES & FROM_MEMORY,
	      "Loads that miss L3"),
	END_OF_EVENTS,
};

const struct event_row intel_since_haswell_timed[] = {
	EVENT(0x019c, "IDQ_UOPS_NOT_DELIVERED:CORE", NULL, FRONT_END_SLOTS,
	      "Slots that the front end left empty"),
	EVENT(0x08a2, "RESOURCE_STALLS:SB", NULL, STORE_STALLS, "Stalls for a full store buffer"),
	END_OF_EVENTS,
};

const struct event_row intel_before_sapphirerapids_timed[] = {
	EVENT(0x010e, "UOPS_ISSUED:ANY", NULL, ISSUED_SLOTS,
	      "Micro-operations issued, on wrong paths too"),
	EVENT_SUM(0x180010e, "UOPS_ISSUED:STALL_CYCLES", NULL, "Stalls of any kind",
		  ONCE(RECOVERY_CYCLES), ONCE(FETCH_STALLS), BACK_END_STALLS),
	END_OF_EVENTS,
};

const struct event_row intel_before_icelake_timed[] = {
	EVENT(0x02c2, "UOPS_RETIRED:RETIRE_SLOTS", NULL, RETIRING_SLOTS, "Slots that retired"),
	EVENT(0x400019c, "IDQ_UOPS_NOT_DELIVERED:CYCLES_0_UOPS_DELIV_CORE", NULL, FETCH_STALLS,
	      "Stalls of the front end"),
	EVENT_SUM(0x01a2, "RESOURCE_STALLS:ANY", NULL, "Stalls of the back end", BACK_END_STALLS),
	END_OF_EVENTS,
};

const struct event_row intel_before_skylake_timed[] = {
	EVENT(0x100030d, "INT_MISC:RECOVERY_CYCLES", NULL, RECOVERY_CYCLES,
	      "Cycles of recovery from mispredictions"),
	EVENT_SUM(0x60006a3, "CYCLE_ACTIVITY:STALLS_LDM_PENDING", NULL, "Stalls for loads",
		  LOAD_STALLS),
	EVENT_SUM(0xc000ca3, "CYCLE_ACTIVITY:STALLS_L1D_PENDING", NULL,
		  "Stalls for loads that miss L1", STALLS_PAST_L1),
	EVENT_SUM(0x50005a3, "CYCLE_ACTIVITY:STALLS_L2_PENDING", NULL,
		  "Stalls for loads that miss L2", STALLS_PAST_L2),
	END_OF_EVENTS,
};

const struct event_row intel_since_skylake_timed[] = {
	EVENT_SUM(0xc000ca3, "CYCLE_ACTIVITY:STALLS_L1D_MISS", NULL,
		  "Stalls for loads that miss L1", STALLS_PAST_L1),
	EVENT_SUM(0x50005a3, "CYCLE_ACTIVITY:STALLS_L2_MISS", NULL,
		  "Stalls for loads that miss L2", STALLS_PAST_L2),
	EVENT_SUM(0x60006a3, "CYCLE_ACTIVITY:STALLS_L3_MISS", NULL,
		  "Stalls for loads that miss L3", STALLS_PAST_L3),
	END_OF_EVENTS,
};

const struct event_row intel_since_icelake_timed[] = {
	EVENT(0x01a4, "TOPDOWN:SLOTS_P", NULL, ALL_SLOTS, "Issue slots"),
	EVENT(0x02a4, "TOPDOWN:BACKEND_BOUND_SLOTS", NULL, BACK_END_SLOTS,
	      "Slots that the back end could not take"),
	EVENT(0x02c2, "UOPS_RETIRED:SLOTS", NULL, RETIRING_SLOTS, "Slots that retired"),
	EVENT(0x20040a6, "EXE_ACTIVITY:BOUND_ON_STORES", NULL, STORE_STALLS,
	      "Stalls for a full store buffer"),
	END_OF_EVENTS,
};

/* Of TX_EXEC, only MISC1 is not confined to a transaction, so silicon may count it anywhere. */
const struct event_row intel_before_sapphirerapids_never[] = {
	TSX(0x01c8, "HLE_RETIRED:START"),
	TSX(0x02c8, "HLE_RETIRED:COMMIT"),
	TSX(0x04c8, "HLE_RETIRED:ABORTED"),
	TSX(0x01c9, "RTM_RETIRED:START"),
	TSX(0x02c9, "RTM_RETIRED:COMMIT"),
	TSX(0x04c9, "RTM_RETIRED:ABORTED"),
	TSX(0x0154, "TX_MEM:ABORT_CONFLICT"),
	TSX(0x0454, "TX_MEM:ABORT_HLE_STORE_TO_ELIDED_LOCK"),
	TSX(0x0854, "TX_MEM:ABORT_HLE_ELISION_BUFFER_NOT_EMPTY"),
	TSX(0x1054, "TX_MEM:ABORT_HLE_ELISION_BUFFER_MISMATCH"),
	TSX(0x2054, "TX_MEM:ABORT_HLE_ELISION_BUFFER_UNSUPPORTED_ALIGNMENT"),
	TSX(0x025d, "TX_EXEC:MISC2"),
	TSX(0x045d, "TX_EXEC:MISC3"),
	END_OF_EVENTS,
};

const struct event_row intel_before_skylake_never[] = {
	TSX(0x08c8, "HLE_RETIRED:ABORTED_MISC1"),
	TSX(0x10c8, "HLE_RETIRED:ABORTED_MISC2"),
	TSX(0x20c8, "HLE_RETIRED:ABORTED_MISC3"),
	TSX(0x40c8, "HLE_RETIRED:ABORTED_MISC4"),
	TSX(0x80c8, "HLE_RETIRED:ABORTED_MISC5"),
	TSX(0x08c9, "RTM_RETIRED:ABORTED_MISC1"),
	TSX(0x10c9, "RTM_RETIRED:ABORTED_MISC2"),
	TSX(0x20c9, "RTM_RETIRED:ABORTED_MISC3"),
	TSX(0x40c9, "RTM_RETIRED:ABORTED_MISC4"),
	TSX(0x80c9, "RTM_RETIRED:ABORTED_MISC5"),
	TSX(0x0254, "TX_MEM:ABORT_CAPACITY_WRITE"),
	TSX(0x4054, "TX_MEM:ABORT_HLE_ELISION_BUFFER_FULL"),
	TSX(0x085d, "TX_EXEC:MISC4"),
	TSX(0x105d, "TX_EXEC:MISC5"),
	EPT(0x104f, "EPT:WALK_CYCLES"),
	END_OF_EVENTS,
};
/* clang-format on */
