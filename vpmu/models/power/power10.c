// SPDX-License-Identifier: MIT
/* POWER10. */
#include "models/power/book3s-events.h"
#include "models/power/book3s.h"
#include "models/power/driver.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(0x2f04a, "PM_BR_FIN", NULL, BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x10068, "PM_BR_FIN_ALT", NULL, BRANCHES, "Branches, system calls and returns too"),
	END_OF_EVENTS,
};

/* The long codes carry a field of MMCR3. L2's own events count half of what happens: absent. */
static const struct event_row modelled[] = {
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

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(48), 6 }, [VPMU_PART_L1D] = { KIB(32), 8 },
	[VPMU_PART_L2] = { MIB(2), 8 }, [VPMU_PART_L3] = { MIB(8), 16 },
	[VPMU_PART_ITLB] = { 64, 64 }, [VPMU_PART_DTLB] = { 64, 64 }, [VPMU_PART_TLB2] = { 4096, 4 },
	LINE_AND_PAGE(128, KIB(64)), PREDICTOR(32768, 24, 2048, 32),
} };

const struct vpmu_model power10_model = {
	.info = {
		.name = "power10",
		.description = "Power ISA 3.1",
		.vendor = VPMU_VENDOR_IBM,
		.architecture = VPMU_ARCHITECTURE_POWER,
		.general_counters = 4,
		.fixed_counters = 2,
		.qemu_cpu = "power10",
		.compiler_option = "-mcpu=power10",
	},
	.family = &power_family,
	.features = POWER_ISA_300 | POWER_ISA_310,
	.backend = &power_backend,
	.general_width = 32,
	.fixed_width = 32,
	.geometry = &geometry,
	.events = EVENT_LISTS(
		book3s_since_power8, book3s_since_power9, events, book3s_since_power8_modelled,
		modelled),
};
/* clang-format on */
