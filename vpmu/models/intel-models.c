// SPDX-License-Identifier: MIT
/* Intel's models and their events. */
#include "models/intel.h"
#include "models/modelled.h"
#include "models/never.h"

/* clang-format off */
static const struct event_row since_core2[] = {
	EVENT(0x003c, "UNHALTED_CORE_CYCLES", "cycles", CYCLES, "Core cycles"),
	EVENT(0x00c0, "INSTRUCTION_RETIRED", "instructions", INSTRUCTIONS, "Instructions retired"),
	END_OF_EVENTS,
};

/* Nothing runs speculatively, so the branches executed are those retired. */
static const struct event_row core2[] = {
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

static const struct event_row since_haswell[] = {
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

static const struct event_row before_icelake[] = {
	UMASK(0x01c4, "BR_INST_RETIRED:CONDITIONAL", CONDITIONAL, "Conditional branches"),
	UMASK(0x10c4, "BR_INST_RETIRED:NOT_TAKEN", NOT_TAKEN, "Branches not taken"),
	EVENT(0x04c4, "BR_INST_RETIRED:ALL_BRANCHES_PEBS", NULL, BRANCHES, "Branches"),
	EVENT(0x01c0, "INST_RETIRED:PREC_DIST", NULL, INSTRUCTIONS, "Instructions retired"),
	END_OF_EVENTS,
};

static const struct event_row haswell[] = {
	EVENT(0x81d0, "MEM_UOPS_RETIRED:ALL_LOADS", "L1-dcache-loads", LOAD_UOPS,
	      "Micro-operations that read memory"),
	EVENT(0x82d0, "MEM_UOPS_RETIRED:ALL_STORES", "L1-dcache-stores", STORE_UOPS,
	      "Micro-operations that write memory"),
	END_OF_EVENTS,
};

static const struct event_row since_skylake[] = {
	EVENT(0x81d0, "MEM_INST_RETIRED:ALL_LOADS", "L1-dcache-loads", LOADS,
	      "Instructions that read memory"),
	EVENT(0x82d0, "MEM_INST_RETIRED:ALL_STORES", "L1-dcache-stores", STORES,
	      "Instructions that write memory"),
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
	UMASK(0x40c7, "FP_ARITH_INST_RETIRED:512B_PACKED_DOUBLE", FP(512_DOUBLE),
	      "512-bit double-precision arithmetic; the emulated CPU has none"),
	UMASK(0x80c7, "FP_ARITH_INST_RETIRED:512B_PACKED_SINGLE", FP(512_SINGLE),
	      "512-bit single-precision arithmetic; the emulated CPU has none"),
	END_OF_EVENTS,
};

static const struct event_row icelake[] = {
	UMASK(0x11c4, "BR_INST_RETIRED:COND", CONDITIONAL, "Conditional branches"),
	UMASK(0x01c4, "BR_INST_RETIRED:COND_TAKEN", COND_TAKEN, "Conditional branches taken"),
	UMASK(0x10c4, "BR_INST_RETIRED:COND_NTAKEN", NOT_TAKEN, "Branches not taken"),
	UMASK(0x80c4, "BR_INST_RETIRED:INDIRECT", INDIRECT, "Near indirect jumps and calls"),
	EVENT(0x01a4, "TOPDOWN:SLOTS_P", NULL, ABSENT, "Issue slots"),
	END_OF_EVENTS,
};

const struct vpmu_model intel_core2 = {
	.info = { "core2", "Intel version 2, without full-width writes", VPMU_VENDOR_INTEL,
		  .general_counters = 2, .fixed_counters = 3 },
	.family = &intel_family,
	.general_width = 40,
	.fixed_width = 40,
	.events = (const struct event_row *const[]){ since_core2, core2, core2_modelled, NULL },
};

const struct vpmu_model intel_haswell = {
	.info = { "haswell", "Intel version 3", VPMU_VENDOR_INTEL,
		  .general_counters = 4, .fixed_counters = 3 },
	.family = &intel_family,
	.features = INTEL_V3 | INTEL_FULL_WIDTH | INTEL_OFFCORE | RECORDING,
	.general_width = 48,
	.fixed_width = 48,
	.events = (const struct event_row *const[]){
		since_core2, since_haswell, before_icelake, haswell,
		since_haswell_modelled, before_icelake_modelled, haswell_modelled,
		since_haswell_never, haswell_never, NULL },
};

const struct vpmu_model intel_skylake = {
	.info = { "skylake", "Intel version 4, without TSX", VPMU_VENDOR_INTEL,
		  .general_counters = 4, .fixed_counters = 3 },
	.family = &intel_family,
	.features = INTEL_V4 | INTEL_FULL_WIDTH | INTEL_OFFCORE | RECORDING,
	.general_width = 48,
	.fixed_width = 48,
	.events = (const struct event_row *const[]){
		since_core2, since_haswell, before_icelake, since_skylake,
		since_haswell_modelled, before_icelake_modelled, since_skylake_modelled,
		skylake_modelled, since_haswell_never, skylake_never, NULL },
};

/* The silicon's fourth fixed counter counts issue slots, which no source has. */
const struct vpmu_model intel_icelake = {
	.info = { "icelake", "Intel version 5, without top-down metrics", VPMU_VENDOR_INTEL,
		  .general_counters = 8, .fixed_counters = 3 },
	.family = &intel_family,
	.features = INTEL_V5 | INTEL_FULL_WIDTH | INTEL_OFFCORE,
	.general_width = 48,
	.fixed_width = 48,
	.events = (const struct event_row *const[]){
		since_core2, since_haswell, since_skylake, icelake,
		since_haswell_modelled, since_skylake_modelled, icelake_modelled,
		since_haswell_never, icelake_never, NULL },
};
/* clang-format on */
