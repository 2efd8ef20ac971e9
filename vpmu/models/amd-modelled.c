// SPDX-License-Identifier: MIT
/* AMD's codes for caches, TLBs and mispredictions. */
#include "models/modelled.h"

/* clang-format off */
const struct event_row amd_modelled[] = {
	EVENT(0xc5, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED", NULL, TAKEN_MISSES,
	      "Mispredicted branches taken"),
	EVENT(0xc9, "RETIRED_NEAR_RETURNS_MISPREDICTED", NULL, RETURN_MISSES, "Mispredicted returns"),
	EVENT(0x40, "DATA_CACHE_ACCESSES", "L1-dcache-loads", DATA_LINES, "Reads and writes of L1"),
	EVENT(0x80, "INSTRUCTION_CACHE_FETCHES", "L1-icache-loads", ABSENT, "Fetches"),
	EVENT(0x81, "INSTRUCTION_CACHE_MISSES", "L1-icache-load-misses", FETCH_LINES & PAST_L1,
	      "Fetches that miss L1"),
	EVENT(0x82, "INSTRUCTION_CACHE_REFILLS_FROM_L2", NULL, FETCH_LINES & FROM_L2,
	      "Fetches that hit L2"),
	EVENT(0x83, "INSTRUCTION_CACHE_REFILLS_FROM_SYSTEM", NULL, FETCH_LINES & PAST_L2,
	      "Fetches that miss L2"),
	END_OF_EVENTS,
};

/* Linux gives K8 three unit masks that only later families define. */
const struct event_row k8_modelled[] = {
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

#define REQUESTS(masks) "REQUESTS_TO_L2_GROUP1:" masks
#define STATUS(masks) "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:" masks

const struct event_row zen_modelled[] = {
	EVENT(0xca, "RETIRED_INDIRECT_BRANCH_INSTRUCTIONS_MISPREDICTED", NULL, INDIRECT_MISSES,
	      "Mispredicted indirect jumps and calls"),
	EVENT(0x1000000c7, "RETIRED_BRANCH_MISPREDICTED_DIRECTION_MISMATCH", NULL, CONDITIONAL_MISSES,
	      "Mispredicted conditional branches"),

	EVENT(0xff60, REQUESTS("ALL"), "cache-references", PAST_L1, "References that reach L2"),
	EVENT(0xf960, REQUESTS("ALL_NO_PREFETCH"), NULL, PAST_L1, "References that reach L2"),
	EVENT(0xc860, REQUESTS("RD_BLK_L:RD_BLK_X:CHANGE_TO_X"), "L1-dcache-load-misses",
	      DATA_LINES & PAST_L1, "Loads and stores that miss L1"),
	UMASK(0x8060, REQUESTS("RD_BLK_L"), LOAD_LINES & PAST_L1, "Loads that reach L2"),
	UMASK(0x4060, REQUESTS("RD_BLK_X"), STORE_LINES & PAST_L1, "Stores that reach L2"),
	UMASK(0x1060, REQUESTS("CACHEABLE_IC_READ"), FETCH_LINES & PAST_L1, "Fetches that reach L2"),
	UMASK(0x2060, REQUESTS("LS_RD_BLK_C_S"), ABSENT, "Loads that ask for a shared line"),
	UMASK(0x0860, REQUESTS("CHANGE_TO_X"), ABSENT, "Stores to a shared line"),

	EVENT(0x0964, STATUS("LS_RD_BLK_C:IC_FILL_MISS"), "cache-misses", PAST_L2,
	      "References that miss L2"),
	UMASK(0x0164, STATUS("IC_FILL_MISS"), FETCH_LINES & PAST_L2, "Fetches that miss L2"),
	UMASK(0x0664, STATUS("IC_FILL_HIT_S:IC_FILL_HIT_X"), FETCH_LINES & FROM_L2,
	      "Fetches that hit L2"),
	UMASK(0x0864, STATUS("LS_RD_BLK_C"), DATA_LINES & PAST_L2, "Loads and stores that miss L2"),
	UMASK(0x1064, STATUS("LS_RD_BLK_X"), STORE_LINES & FROM_L2, "Stores that hit L2"),
	UMASK(0x4064, STATUS("LS_RD_BLK_L_HIT_X"), LOAD_LINES & FROM_L2, "Loads that hit L2"),
	UMASK(0x2064, STATUS("LS_RD_BLK_L_HIT_S"), ABSENT, "Loads that hit a shared line"),
	UMASK(0x8064, STATUS("LS_RD_BLK_C_S"), ABSENT, "Hits of loads that ask for a shared line"),

	EVENT(0xff45, "L1_DTLB_MISS:ALL", "dTLB-loads", DATA_TLB2_HITS | DATA_WALKS,
	      "Loads and stores that miss the first TLB"),
	EVENT(0xf045, "L1_DTLB_MISS:ALL_L2_MISS", "dTLB-load-misses", DATA_WALKS,
	      "Loads and stores that miss both TLBs"),
	EVENT(0x0084, "L1_ITLB_MISS_L2_ITLB_HIT", "iTLB-loads", TLB2_HITS(FETCH),
	      "Fetches that hit the second TLB"),
	EVENT(0x0785, "L1_ITLB_MISS_L2_ITLB_MISS:IF4K:IF2M:IF1G", NULL, WALKS(FETCH),
	      "Fetches that miss both TLBs"),
	EVENT(0xff85, "L1_ITLB_MISS_L2_ITLB_MISS:ALL", "iTLB-load-misses", WALKS(FETCH),
	      "The same, as Linux encodes it"),
	END_OF_EVENTS,
};

#define REFILLS(masks) "DATA_CACHE_REFILLS_FROM_SYSTEM:" masks

const struct event_row zen2_modelled[] = {
	EVENT(0xc3, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", "branch-misses",
	      MISPREDICTS | FAR_BRANCHES, "Mispredicted branches, and all far ones"),
	UMASK(0x0143, REFILLS("MABRESP_LCL_L2"), DATA_LINES & FROM_L2, "Loads and stores that hit L2"),
	UMASK(0x0243, REFILLS("LS_MABRESP_LCL_CACHE"), DATA_LINES & FROM_L3,
	      "Loads and stores that hit L3"),
	UMASK(0x0843, REFILLS("LS_MABRESP_LCL_DRAM"), DATA_LINES & FROM_MEMORY,
	      "Loads and stores that miss L3"),
	UMASK(0x1043, REFILLS("LS_MABRESP_RMT_CACHE"), ABSENT, "Lines from another node's cache"),
	UMASK(0x4043, REFILLS("LS_MABRESP_RMT_DRAM"), ABSENT, "Lines from another node's memory"),
	END_OF_EVENTS,
};

/* One event leaves out prefetches, and the other does not. */
#define FILLS(number, event) \
	UMASK(0x0100 | (number), event ":LCL_L2", DATA_LINES & FROM_L2, \
	      "Loads and stores that hit L2"), \
	UMASK(0x0200 | (number), event ":LOCAL_CCX", DATA_LINES & FROM_L3, \
	      "Loads and stores that hit L3"), \
	UMASK(0x0800 | (number), event ":DRAM_IO_NEAR", DATA_LINES & FROM_MEMORY, \
	      "Loads and stores that miss L3"), \
	UMASK(0x4000 | (number), event ":DRAM_IO_FAR", ABSENT, "Lines from another node's memory"), \
	EVENT(0xff00 | (number), event ":ALL", NULL, DATA_LINES & PAST_L1, \
	      "Loads and stores that miss L1")

const struct event_row zen4_modelled[] = {
	EVENT(0xc3, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", "branch-misses", MISPREDICTS,
	      "Mispredicted branches"),
	FILLS(0x43, "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM"),
	FILLS(0x44, "ANY_DATA_CACHE_FILLS_FROM_SYSTEM"),
	EVENT(0x3f41, "MAB_ALLOCATION_BY_TYPE:LS", NULL, DATA_LINES & PAST_L1,
	      "Loads and stores that miss L1"),
	EVENT(0x7f41, "MAB_ALLOCATION_BY_TYPE:ALL", NULL, DATA_LINES & PAST_L1,
	      "Loads and stores that miss L1"),
	EVENT(0x10000188e, "IC_TAG_HIT_MISS:IC_MISS", NULL, FETCH_LINES & PAST_L1,
	      "Fetches that miss L1"),
	EVENT(0x0f85, "L1_ITLB_MISS_L2_ITLB_MISS:IF4K:IF2M:IF1G:COALESCED4K", NULL, WALKS(FETCH),
	      "Fetches that miss both TLBs"),
	END_OF_EVENTS,
};
/* clang-format on */
