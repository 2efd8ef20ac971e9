// SPDX-License-Identifier: MIT
/* POWER9. */
#include "models/power/book3s-events.h"
#include "models/power/book3s.h"
#include "models/power/driver.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(0x10068, "PM_BRU_FIN", NULL, BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x040a0, "PM_BR_UNCOND", NULL, BIT(VPMU_EVENT_DIRECT_JUMPS) | BIT(VPMU_EVENT_DIRECT_CALLS),
	      "Unconditional direct branches"),
	EVENT(0x20016, "PM_ST_FIN", NULL, STORES, "Stores completed"),
	EVENT(0x100f8, "PM_ICT_NOSLOT_CYC", "stalled-cycles-frontend", ABSENT, "Front-end stalls"),
	EVENT(0x1e054, "PM_CMPLU_STALL", "stalled-cycles-backend", ABSENT, "Back-end stalls"),
	END_OF_EVENTS,
};

static const struct event_row modelled[] = {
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

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(32), 8 },
	[VPMU_PART_L2] = { KIB(512), 8 }, [VPMU_PART_L3] = { MIB(10), 20 },
	[VPMU_PART_ITLB] = { 64, 64 }, [VPMU_PART_DTLB] = { 64, 64 }, [VPMU_PART_TLB2] = { 1024, 4 },
	LINE_AND_PAGE(128, KIB(64)), PREDICTOR(16384, 24, 1024, 32),
} };

const struct vpmu_model power9_model = {
	.info = {
		.name = "power9",
		.description = "Power ISA 3.0",
		.vendor = VPMU_VENDOR_IBM,
		.architecture = VPMU_ARCHITECTURE_POWER,
		.general_counters = 4,
		.fixed_counters = 2,
		.qemu_cpu = "power9",
		.compiler_option = "-mcpu=power9",
	},
	.family = &power_family,
	.features = POWER_ISA_300,
	.backend = &power_backend,
	.general_width = 32,
	.fixed_width = 32,
	.geometry = &geometry,
	.events = EVENT_LISTS(
		book3s_since_power8, book3s_since_power9, events, book3s_since_power8_modelled,
		book3s_before_power10_modelled, modelled),
};
/* clang-format on */
