// SPDX-License-Identifier: MIT
/* Intel's codes for caches, TLBs and mispredictions. */
#include "models/modelled.h"

/* clang-format off */
const struct event_row core2_modelled[] = {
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

const struct event_row since_haswell_modelled[] = {
	EVENT(0x00c5, "BR_MISP_RETIRED:ALL_BRANCHES", "branch-misses", MISPREDICTS,
	      "Mispredicted branches"),
	UMASK(0x20c5, "BR_MISP_RETIRED:NEAR_TAKEN", TAKEN_MISSES, "Mispredicted branches taken"),

	EVENT(0x0151, "L1D:REPLACEMENT", "L1-dcache-load-misses", DATA_LINES & PAST_L1,
	      "Loads and stores that miss L1"),

	/* The mask is a set of kinds times a set of outcomes, so ORing these gives its meaning. */
	UMASK(0x2124, "L2_RQSTS:DEMAND_DATA_RD_MISS", LOAD_LINES & PAST_L2, "Loads that miss L2"),
	UMASK(0x2224, "L2_RQSTS:RFO_MISS", STORE_LINES & PAST_L2, "Stores that miss L2"),
	UMASK(0x2424, "L2_RQSTS:CODE_RD_MISS", FETCH_LINES & PAST_L2, "Fetches that miss L2"),
	UMASK(0x2724, "L2_RQSTS:ALL_DEMAND_MISS", PAST_L2, "References that miss L2"),
	UMASK(0xc124, "L2_RQSTS:DEMAND_DATA_RD_HIT", LOAD_LINES & FROM_L2, "Loads that hit L2"),
	UMASK(0xc224, "L2_RQSTS:RFO_HIT", STORE_LINES & FROM_L2, "Stores that hit L2"),
	UMASK(0xc424, "L2_RQSTS:CODE_RD_HIT", FETCH_LINES & FROM_L2, "Fetches that hit L2"),
	UMASK(0xe124, "L2_RQSTS:ALL_DEMAND_DATA_RD", LOAD_LINES & PAST_L1, "Loads that reach L2"),
	UMASK(0xe224, "L2_RQSTS:ALL_RFO", STORE_LINES & PAST_L1, "Stores that reach L2"),
	UMASK(0xe424, "L2_RQSTS:ALL_CODE_RD", FETCH_LINES & PAST_L1, "Fetches that reach L2"),
	UMASK(0xe724, "L2_RQSTS:ALL_DEMAND_REFERENCES", PAST_L1, "References that reach L2"),

	EVENT(0x4f2e, "LONGEST_LAT_CACHE:REFERENCE", "cache-references", PAST_L2,
	      "References that reach L3"),
	EVENT(0x412e, "LONGEST_LAT_CACHE:MISS", "cache-misses", FROM_MEMORY,
	      "References that miss L3"),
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

const struct event_row before_icelake_modelled[] = {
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

const struct event_row haswell_modelled[] = {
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

const struct event_row since_skylake_modelled[] = {
	UMASK(0x08c5, "BR_MISP_RETIRED:RET", RETURN_MISSES, "Mispredicted returns"),
	RETIRED_LOADS("MEM_LOAD_RETIRED"),
	RETIRED_WALKS("MEM_INST_RETIRED"),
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

const struct event_row skylake_modelled[] = {
	UMASK(0x02c5, "BR_MISP_RETIRED:NEAR_CALL", CALL_MISSES, "Mispredicted calls"),
	END_OF_EVENTS,
};

const struct event_row icelake_modelled[] = {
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
/* clang-format on */
