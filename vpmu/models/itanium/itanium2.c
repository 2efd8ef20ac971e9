// SPDX-License-Identifier: MIT
/* The Itanium 2. */
#include "models/itanium/driver.h"
#include "models/itanium/registers.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(CODE_CYCLES, "CPU_CYCLES", "cycles", CYCLES, "Core cycles"),
	EVENT(0x08, "IA64_INST_RETIRED", "instructions", INSTRUCTIONS, "Instructions retired"),
	EVENT(0x0005b, "BR_MISPRED_DETAIL_ALL_ALL_PRED", "branches", BRANCHES, "All branches"),
	EVENT(0x4005b, "BR_MISPRED_DETAIL_IPREL_ALL_PRED", NULL, IP_RELATIVE, "Direct branches"),
	EVENT(0x8005b, "BR_MISPRED_DETAIL_RETURN_ALL_PRED", NULL, RETURNS, "Returns"),
	EVENT(0xc005b, "BR_MISPRED_DETAIL_NTRETIND_ALL_PRED", NULL, INDIRECT,
	      "Indirect calls and jumps"),
	EVENT(CODE_CAPTURED_BRANCHES, "BRANCH_EVENT", NULL, BRANCHES,
	      "Branches that the trace buffer captures"),
	EVENT(0x2005b, "BR_MISPRED_DETAIL_ALL_WRONG_PATH", "branch-misses", ABSENT,
	      "Mispredicted branches"),
	EVENT(0xdb, "L3_REFERENCES", "cache-references", ABSENT, "Level 3 cache references"),
	EVENT(0xdc, "L3_MISSES", "cache-misses", ABSENT, "Level 3 cache misses"),
	END_OF_EVENTS,
};

const struct vpmu_model itanium2_model = {
	.info = {
		.name = "itanium2",
		.description = "Itanium 2; no guest runs on it",
		.vendor = VPMU_VENDOR_INTEL,
		.architecture = VPMU_ARCHITECTURE_NONE,
		.general_counters = ITANIUM_COUNTERS,
		.first_counter = ITANIUM_FIRST_COUNTER,
	},
	.family = &itanium_family,
	.backend = &itanium_backend,
	.general_width = 47,
	.events = EVENT_LISTS(events),
};
/* clang-format on */
