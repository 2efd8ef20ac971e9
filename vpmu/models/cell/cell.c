// SPDX-License-Identifier: MIT
/* The Cell Broadband Engine. */
#include "models/cell/driver.h"
#include "models/cell/registers.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(SIGNAL_CYCLES, "CYCLES", "cycles", CYCLES, "Core cycles, of both threads"),
	EVENT(2100, "BRANCH_COMMIT_TH0", "branches", BRANCHES, "Thread 0's branches"),
	EVENT(2119, "BRANCH_COMMIT_TH1", NULL, BRANCHES, "Thread 1's branches"),
	EVENT(2101, "BRANCH_FLUSH_TH0", "branch-misses", ABSENT, "Thread 0's mispredicted branches"),
	EVENT(2120, "BRANCH_FLUSH_TH1", NULL, ABSENT, "Thread 1's mispredicted branches"),
	EVENT(2111, "PPC_INST_COMMIT_TH0", NULL, ABSENT, "Pairs of thread 0's instructions"),
	EVENT(2130, "PPC_INST_COMMIT_TH1", NULL, ABSENT, "Pairs of thread 1's instructions"),
	END_OF_EVENTS,
};

const struct vpmu_model cell_model = {
	.info = {
		.name = "cell",
		.description = "Cell BE, shared by both threads; no guest runs on it",
		.vendor = VPMU_VENDOR_IBM,
		.architecture = VPMU_ARCHITECTURE_NONE,
		.general_counters = CELL_COUNTERS,
		.sharing_threads = 2,
	},
	.family = &cell_family,
	.backend = &cell_backend,
	.widths = (const uint8_t[]){ 32, 32, 32, 32, 16, 16, 16, 16 },
	.events = EVENT_LISTS(events),
};
/* clang-format on */
