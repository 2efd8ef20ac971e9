// SPDX-License-Identifier: MIT
/* POWER8. */
#include "models/power/book3s-events.h"
#include "models/power/book3s.h"
#include "models/power/driver.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(0x10068, "PM_BRU_FIN", "branches", BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x40060, "PM_BR_CMPL", NULL, BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x1002e, "PM_LD_CMPL", NULL, LOADS, "Loads completed"),
	EVENT(0x20016, "PM_ST_CMPL", NULL, STORES, "Stores completed"),
	EVENT(0x200f0, "PM_ST_FIN", NULL, STORES, "Stores completed"),
	EVENT(0x100f8, "PM_GCT_NOSLOT_CYC", "stalled-cycles-frontend", ABSENT, "Front-end stalls"),
	EVENT(0x4000a, "PM_CMPLU_STALL", "stalled-cycles-backend", ABSENT, "Back-end stalls"),
	END_OF_EVENTS,
};

static const struct event_row modelled[] = {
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

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(64), 8 },
	[VPMU_PART_L2] = { KIB(512), 8 }, [VPMU_PART_L3] = { MIB(8), 8 },
	[VPMU_PART_ITLB] = { 64, 64 }, [VPMU_PART_DTLB] = { 48, 48 }, [VPMU_PART_TLB2] = { 2048, 4 },
	LINE_AND_PAGE(128, KIB(64)), PREDICTOR(16384, 20, 512, 32),
} };

const struct vpmu_model power8_model = {
	.info = {
		.name = "power8",
		.description = "Power ISA 2.07",
		.vendor = VPMU_VENDOR_IBM,
		.architecture = VPMU_ARCHITECTURE_POWER,
		.general_counters = 4,
		.fixed_counters = 2,
		.qemu_cpu = "power8",
		.compiler_option = "-mcpu=power8",
	},
	.family = &power_family,
	.backend = &power_backend,
	.general_width = 32,
	.fixed_width = 32,
	.geometry = &geometry,
	.events = EVENT_LISTS(
		book3s_since_power8, events, book3s_since_power8_modelled,
		book3s_before_power10_modelled, modelled),
};
/* clang-format on */
