// SPDX-License-Identifier: MIT
#include "models/x86/amd-events.h"

/* clang-format off */
const struct event_row amd_since_zen[] = {
	EVENT(0x76, "CYCLES_NOT_IN_HALT", "cycles", CYCLES, "Core cycles"),
	EVENT(0xc0, "RETIRED_INSTRUCTIONS", "instructions", INSTRUCTIONS, "Instructions retired"),
	EVENT(0xc2, "RETIRED_BRANCH_INSTRUCTIONS", "branches", BRANCHES, "Branches, far ones too"),
	EVENT(0xc4, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", NULL, NEAR_TAKEN | FAR_BRANCHES,
	      "Branches taken"),
	EVENT(0xc6, "RETIRED_FAR_CONTROL_TRANSFERS", NULL, FAR_BRANCHES,
	      "Far branches, system calls and their returns"),
	EVENT(0xc8, "RETIRED_NEAR_RETURNS", NULL, RETURNS, "Near returns"),
	EVENT(0xd1, "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS", NULL, CONDITIONAL,
	      "Conditional branches"),
	END_OF_EVENTS,
};

const struct event_row amd_since_k8_modelled[] = {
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

#define REQUESTS(masks) "REQUESTS_TO_L2_GROUP1:" masks
#define STATUS(masks) "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:" masks

const struct event_row amd_since_zen_modelled[] = {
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

/* Event 0x87 is the first Zen's. Linux 6.1 takes it for perf's stalls on all the later ones too. */
const struct event_row amd_since_zen_timed[] = {
	EVENT(0x0287, "IC_FETCH_STALL:DQ_EMPTY", "stalled-cycles-frontend", FETCH_STALLS,
	      "Stalls of the front end"),
	EVENT_SUM(0x0187, "IC_FETCH_STALL:BACK_PRESSURE", "stalled-cycles-backend",
		  "Stalls of the back end", BACK_END_STALLS),
	EVENT(0x04ae, "DISPATCH_RESOURCE_STALL_CYCLES_1:STORE_QUEUE_RSRC_STALL", NULL, STORE_STALLS,
	      "Stalls for a full store buffer"),
	END_OF_EVENTS,
};

const struct event_row amd_since_zen_never[] = {
	/* Silicon too counts none with its SpecLockMap off, which is how rr checks for that. */
	LACKING("SpecLockMap", 0x0825, "RETIRED_LOCK_INSTRUCTIONS:SPEC_LOCK_HI_SPEC"),
	/* It lends its counter's bits to the one before, which here has no need of them. */
	EVENT(0xf000000ff, "MERGE", NULL, VPMU_NEVER_EMULATED, "Always 0: no counter needs a partner"),
	LACKING("IBS", 0x1000001cf, "TAGGED_IBS_OPS:IBS_TAGGED_OPS"),
	LACKING("IBS", 0x1000002cf, "TAGGED_IBS_OPS:IBS_TAGGED_OPS_RET"),
	LACKING("IBS", 0x1000004cf, "TAGGED_IBS_OPS:IBS_COUNT_ROLLOVER"),
	END_OF_EVENTS,
};
/* clang-format on */
