// SPDX-License-Identifier: MIT
#include "models/power/book3s-events.h"

/* clang-format off */
const struct event_row book3s_since_power8[] = {
	EVENT(0x0001e, "PM_CYC", "cycles", CYCLES, "Core cycles"),
	EVENT(0x00002, "PM_INST_CMPL", "instructions", INSTRUCTIONS, "Instructions completed"),
	EVENT(0x100f0, "PM_CYC_ALT", NULL, CYCLES, "Core cycles"),
	EVENT(0x100fe, "PM_INST_CMPL_ALT", NULL, INSTRUCTIONS, "Instructions completed"),
	EVENT(0x600f4, "PM_RUN_CYC", NULL, CYCLES, "Cycles with the run latch set"),
	EVENT(0x200f4, "PM_RUN_CYC_ALT", NULL, CYCLES, "Cycles with the run latch set"),
	EVENT(0x500fa, "PM_RUN_INST_CMPL", NULL, INSTRUCTIONS, "Instructions with the run latch set"),
	EVENT(0x400fa, "PM_RUN_INST_CMPL_ALT", NULL, INSTRUCTIONS,
	      "Instructions with the run latch set"),
	EVENT(0x200fa, "PM_BR_TAKEN_CMPL", NULL, NEAR_TAKEN | FAR_BRANCHES, "Branches taken"),
	END_OF_EVENTS,
};

const struct event_row book3s_since_power9[] = {
	EVENT(0x4d05e, "PM_BR_CMPL", "branches", BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x4003e, "PM_LD_CMPL", NULL, LOADS, "Loads completed"),
	EVENT(0x200f0, "PM_ST_CMPL", NULL, STORES, "Stores completed"),
	END_OF_EVENTS,
};

const struct event_row book3s_since_power8_modelled[] = {
	EVENT(0x400f6, "PM_BR_MPRED_CMPL", "branch-misses", MISPREDICTS, "Mispredicted branches"),
	EVENT(0x300f0, "PM_ST_MISS_L1", "L1-dcache-store-misses", STORE_LINES & PAST_L1,
	      "Stores that miss L1"),
	EVENT(0x04080, "PM_INST_FROM_L1", "L1-icache-loads", ABSENT, "Fetches that hit L1"),
	EVENT(0x200fd, "PM_L1_ICACHE_MISS", "L1-icache-load-misses", FETCH_LINES & PAST_L1,
	      "Fetches that miss L1"),
	EVENT(0x200fe, "PM_DATA_FROM_L2MISS", NULL, LOAD_LINES & PAST_L2, "Loads that miss L2"),
	EVENT(0x300fe, "PM_DATA_FROM_L3MISS", "LLC-load-misses", LOAD_LINES & FROM_MEMORY,
	      "Loads that miss L3"),
	EVENT(0x400fe, "PM_DATA_FROM_MEMORY", NULL, LOAD_LINES & FROM_MEMORY, "Loads that miss L3"),
	EVENT(0x300fa, "PM_INST_FROM_L3MISS", NULL, FETCH_LINES & FROM_MEMORY, "Fetches that miss L3"),
	EVENT(0x300fc, "PM_DTLB_MISS", "dTLB-load-misses", DATA_WALKS,
	      "Loads and stores that miss both TLBs"),
	EVENT(0x400fc, "PM_ITLB_MISS", "iTLB-load-misses", WALKS(FETCH),
	      "Fetches that miss both TLBs"),
	END_OF_EVENTS,
};

const struct event_row book3s_before_power10_modelled[] = {
	EVENT(0x400f0, "PM_LD_MISS_L1_ALT", NULL, LOAD_LINES & PAST_L1, "Loads that miss L1"),
	EVENT(0x300f6, "PM_L1_DCACHE_RELOAD_VALID", NULL, LOAD_LINES & PAST_L1, "Loads that miss L1"),
	EVENT(0x1c042, "PM_DATA_FROM_L2", NULL, LOAD_LINES & FROM_L2, "Loads that hit L2"),
	EVENT(0x4c042, "PM_DATA_FROM_L3", "LLC-loads", LOAD_LINES & FROM_L3, "Loads that hit L3"),
	EVENT(0x2c048, "PM_DATA_FROM_LMEM", NULL, LOAD_LINES & FROM_MEMORY, "Loads that miss L3"),
	EVENT(0x14042, "PM_INST_FROM_L2", NULL, FETCH_LINES & FROM_L2, "Fetches that hit L2"),
	EVENT(0x1404e, "PM_INST_FROM_L2MISS", NULL, FETCH_LINES & PAST_L2, "Fetches that miss L2"),
	EVENT(0x44042, "PM_INST_FROM_L3", NULL, FETCH_LINES & FROM_L3, "Fetches that hit L3"),
	EVENT(0x24048, "PM_INST_FROM_LMEM", NULL, FETCH_LINES & FROM_MEMORY, "Fetches that miss L3"),
	EVENT(0x200f6, "PM_LSU_DERAT_MISS", NULL, DATA_TLB2_HITS | DATA_WALKS,
	      "Loads and stores that miss the first TLB"),
	EVENT(0x100f6, "PM_IERAT_RELOAD", NULL, TLB1_MISSES(FETCH), "Fetches that miss the first TLB"),
	EVENT(0x20066, "PM_TLB_MISS", NULL, DATA_WALKS | WALKS(FETCH),
	      "References that miss both TLBs"),
	END_OF_EVENTS,
};
/* clang-format on */
