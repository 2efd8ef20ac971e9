// SPDX-License-Identifier: MIT
/* The Pentium 4 and its events. */
#include "models/netburst.h"

/* clang-format off */
#define OF_THREAD(escr, select) { ESCR_##escr, select, false }
#define OF_CORE(escr, select) { ESCR_##escr, select, true }

/* In the order in which Linux numbers them for raw events. */
const struct netburst_event netburst_events[NETBURST_EVENTS] = {
	OF_CORE(TC, 0x01), OF_THREAD(BPU, 0x03), OF_THREAD(ITLB, 0x18), OF_THREAD(DAC, 0x02),
	OF_THREAD(SAAT, 0x08), OF_THREAD(SAAT, 0x04), OF_THREAD(SAAT, 0x05), OF_THREAD(MOB, 0x03),
	[8] = OF_CORE(PMH, 0x01), OF_THREAD(BSU, 0x0c), OF_THREAD(FSB, 0x03), OF_THREAD(FSB, 0x1a),
	OF_CORE(FSB, 0x17), OF_THREAD(BSU, 0x05), OF_THREAD(BSU, 0x06), OF_CORE(FIRM, 0x34),
	[16] = OF_CORE(FIRM, 0x08), OF_CORE(FIRM, 0x0c), OF_CORE(FIRM, 0x0a), OF_CORE(FIRM, 0x0e),
	OF_CORE(FIRM, 0x02), OF_CORE(FIRM, 0x1a), OF_CORE(FIRM, 0x04), OF_THREAD(TC, 0x06),
	[24] = OF_THREAD(FSB, 0x13), OF_THREAD(MS, 0x05), OF_THREAD(MS, 0x09), OF_THREAD(TBPU, 0x05),
	OF_THREAD(TBPU, 0x04), OF_THREAD(ALF, 0x01), OF_CORE(DAC, 0x05), OF_THREAD(FSB, 0x16),
	[32] = OF_THREAD(FSB, 0x08), OF_THREAD(FSB, 0x06), OF_THREAD(FSB, 0x04),
	OF_THREAD(CRU23, 0x08), OF_THREAD(CRU23, 0x0c), OF_THREAD(CRU23, 0x09),
	OF_THREAD(CRU01, 0x02), OF_THREAD(CRU01, 0x01),
	[40] = OF_THREAD(RAT, 0x02), OF_THREAD(CRU23, 0x06), OF_THREAD(CRU01, 0x03),
	OF_THREAD(CRU23, 0x03), OF_THREAD(CRU23, 0x02), OF_THREAD(CRU01, 0x07),
};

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
	EVENT(CODE(22, 0x8000), "x87_FP_uop:ALL", NULL, ABSENT, "x87 operations of both threads"),
	END_OF_EVENTS,
};

const struct vpmu_model intel_p4 = {
	.info = { "p4", "NetBurst, shared by both threads", VPMU_VENDOR_INTEL,
		  .general_counters = NETBURST_COUNTERS, .sharing_threads = 2 },
	.family = &netburst_family,
	.general_width = 40,
	.events = (const struct event_row *const[]){ events, NULL },
};
/* clang-format on */
