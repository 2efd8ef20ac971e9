// SPDX-License-Identifier: MIT
/* IBM's codes for caches, TLBs and mispredictions. The first TLB is what IBM calls an ERAT. */
#include "models/modelled.h"

/* clang-format off */
const struct event_row book3s_modelled[] = {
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

const struct event_row before_power10_modelled[] = {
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

const struct event_row power8_modelled[] = {
	EVENT(0x040b8, "PM_BR_MPRED_CR", NULL, CONDITIONAL_MISSES, "Mispredicted directions"),
	EVENT(0x040ac, "PM_BR_MPRED_CCACHE", NULL, INDIRECT_MISSES,
	      "Mispredicted indirect jumps and calls"),
	EVENT(0x040ae, "PM_BR_MPRED_LSTACK", NULL, RETURN_MISSES, "Mispredicted returns"),
	EVENT(0x040ba, "PM_BR_MPRED_TA", NULL, INDIRECT_MISSES | RETURN_MISSES, "Mispredicted targets"),
	EVENT(0x100ee, "PM_LD_REF_L1", "cache-references", LOAD_LINES, "Reads of L1"),
	EVENT(0x3e054, "PM_LD_MISS_L1", "cache-misses", LOAD_LINES & PAST_L1, "Loads that miss L1"),
	EVENT(0x17080, "PM_L2_ST", "LLC-stores", STORE_LINES & PAST_L1, "Stores that reach L2"),
	EVENT(0x17082, "PM_L2_ST_MISS", "LLC-store-misses", STORE_LINES & PAST_L2,
	      "Stores that miss L2"),
	END_OF_EVENTS,
};

const struct event_row power9_modelled[] = {
	EVENT(0x20056, "PM_TAKEN_BR_MPRED_CMPL", NULL, COND_TAKEN_MISSES,
	      "Mispredicted conditional branches taken"),
	EVENT(0x048ac, "PM_BR_MPRED_LSTACK", NULL, RETURN_MISSES, "Mispredicted returns"),
	EVENT(0x048b8, "PM_BR_MPRED_TAKEN_TA", NULL, INDIRECT_MISSES | RETURN_MISSES,
	      "Mispredicted targets"),
	EVENT(0x100fc, "PM_LD_REF_L1", "cache-references", LOAD_LINES, "Reads of L1"),
	EVENT(0x2c04e, "PM_LD_MISS_L1_FIN", "cache-misses", LOAD_LINES & PAST_L1, "Loads that miss L1"),
	EVENT(0x3e054, "PM_LD_MISS_L1", NULL, LOAD_LINES & PAST_L1, "Loads that miss L1"),
	EVENT(0x16080, "PM_L2_LD", NULL, LOAD_LINES & PAST_L1, "Loads that reach L2"),
	EVENT(0x26080, "PM_L2_LD_MISS", NULL, LOAD_LINES & PAST_L2, "Loads that miss L2"),
	EVENT(0x16880, "PM_L2_ST", NULL, STORE_LINES & PAST_L1, "Stores that reach L2"),
	EVENT(0x46882, "PM_L2_ST_HIT", NULL, STORE_LINES & FROM_L2, "Stores that hit L2"),
	EVENT(0x26880, "PM_L2_ST_MISS", NULL, STORE_LINES & PAST_L2, "Stores that miss L2"),
	EVENT(0x36880, "PM_L2_INST_MISS", NULL, FETCH_LINES & PAST_L2, "Fetches that miss L2"),
	END_OF_EVENTS,
};

/* The long codes carry a field of MMCR3. L2's own events count half of what happens: absent. */
const struct event_row power10_modelled[] = {
	EVENT(0x3e098, "PM_MPRED_BR_FIN", NULL, MISPREDICTS, "Mispredicted branches"),
	EVENT(0x100fc, "PM_LD_REF_L1", "cache-references", LOAD_LINES, "Reads of L1"),
	EVENT(0x1505e, "PM_LD_HIT_L1", NULL, LOAD_LINES & FROM_L1, "Loads that hit L1"),
	EVENT(0x400f0, "PM_LD_DEMAND_MISS_L1_FIN", "cache-misses", LOAD_LINES & PAST_L1,
	      "Loads that miss L1"),
	EVENT(0x3e054, "PM_LD_MISS_L1", NULL, LOAD_LINES & PAST_L1, "Loads that miss L1"),
	EVENT(0x300f6, "PM_LD_DEMAND_MISS_L1", NULL, LOAD_LINES & PAST_L1, "Loads that miss L1"),
	EVENT(0x200fc, "PM_L1_ICACHE_MISS", NULL, FETCH_LINES & PAST_L1,
	      "Fetches that miss L1, as Linux encodes it"),
	EVENT(0x003f40000000c040, "PM_DATA_FROM_L1MISS", NULL, LOAD_LINES & PAST_L1,
	      "Loads that miss L1"),
	EVENT(0x000340000000c040, "PM_DATA_FROM_L2", NULL, LOAD_LINES & FROM_L2, "Loads that hit L2"),
	EVENT(0x010340000000c040, "PM_DATA_FROM_L3", NULL, LOAD_LINES & FROM_L3, "Loads that hit L3"),
	EVENT(0x001340000001c040, "PM_DATA_FROM_L3", "LLC-loads", LOAD_LINES & FROM_L3,
	      "The same, as Linux encodes it"),
	EVENT(0x094040000000c040, "PM_DATA_FROM_LMEM", NULL, LOAD_LINES & FROM_MEMORY,
	      "Loads that miss L3"),
	EVENT(0x003f00000000c040, "PM_INST_FROM_L1MISS", NULL, FETCH_LINES & PAST_L1,
	      "Fetches that miss L1"),
	EVENT(0x000300000000c040, "PM_INST_FROM_L2", NULL, FETCH_LINES & FROM_L2,
	      "Fetches that hit L2"),
	EVENT(0x000380000000c040, "PM_INST_FROM_L2MISS", NULL, FETCH_LINES & PAST_L2,
	      "Fetches that miss L2"),
	EVENT(0x010300000000c040, "PM_INST_FROM_L3", NULL, FETCH_LINES & FROM_L3,
	      "Fetches that hit L3"),
	EVENT(0x094100000000c040, "PM_INST_FROM_LMEM", NULL, FETCH_LINES & FROM_MEMORY,
	      "Fetches that miss L3"),
	EVENT(0x200f6, "PM_DERAT_MISS", NULL, DATA_TLB2_HITS | DATA_WALKS,
	      "Loads and stores that miss the first TLB"),
	EVENT(0x100f6, "PM_IERAT_MISS", NULL, TLB1_MISSES(FETCH), "Fetches that miss the first TLB"),
	END_OF_EVENTS,
};
/* clang-format on */
