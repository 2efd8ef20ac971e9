// SPDX-License-Identifier: MIT
/* IBM's models and their events. */
#include "models/modelled.h"
#include "models/power.h"

/* clang-format off */
static const struct event_row book3s[] = {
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

static const struct event_row power8[] = {
	EVENT(0x10068, "PM_BRU_FIN", "branches", BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x40060, "PM_BR_CMPL", NULL, BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x1002e, "PM_LD_CMPL", NULL, LOADS, "Loads completed"),
	EVENT(0x20016, "PM_ST_CMPL", NULL, STORES, "Stores completed"),
	EVENT(0x200f0, "PM_ST_FIN", NULL, STORES, "Stores completed"),
	EVENT(0x100f8, "PM_GCT_NOSLOT_CYC", "stalled-cycles-frontend", ABSENT, "Front-end stalls"),
	EVENT(0x4000a, "PM_CMPLU_STALL", "stalled-cycles-backend", ABSENT, "Back-end stalls"),
	END_OF_EVENTS,
};

static const struct event_row isa300[] = {
	EVENT(0x4d05e, "PM_BR_CMPL", "branches", BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x4003e, "PM_LD_CMPL", NULL, LOADS, "Loads completed"),
	EVENT(0x200f0, "PM_ST_CMPL", NULL, STORES, "Stores completed"),
	END_OF_EVENTS,
};

static const struct event_row power9[] = {
	EVENT(0x10068, "PM_BRU_FIN", NULL, BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x040a0, "PM_BR_UNCOND", NULL, BIT(VPMU_EVENT_DIRECT_JUMPS) | BIT(VPMU_EVENT_DIRECT_CALLS),
	      "Unconditional direct branches"),
	EVENT(0x20016, "PM_ST_FIN", NULL, STORES, "Stores completed"),
	EVENT(0x100f8, "PM_ICT_NOSLOT_CYC", "stalled-cycles-frontend", ABSENT, "Front-end stalls"),
	EVENT(0x1e054, "PM_CMPLU_STALL", "stalled-cycles-backend", ABSENT, "Back-end stalls"),
	END_OF_EVENTS,
};

static const struct event_row power10[] = {
	EVENT(0x2f04a, "PM_BR_FIN", NULL, BRANCHES, "Branches, system calls and returns too"),
	EVENT(0x10068, "PM_BR_FIN_ALT", NULL, BRANCHES, "Branches, system calls and returns too"),
	END_OF_EVENTS,
};

#define POWER_MODEL(name, text) \
	.info = { name, text, VPMU_VENDOR_IBM, .general_counters = 4, .fixed_counters = 2, \
		  .architecture = VPMU_ARCHITECTURE_POWER }, \
	.family = &power_family, .general_width = 32, .fixed_width = 32

const struct vpmu_model ibm_power8 = {
	POWER_MODEL("power8", "Power ISA 2.07"),
	.events = (const struct event_row *const[]){
		book3s, power8, book3s_modelled, before_power10_modelled, power8_modelled, NULL },
};

const struct vpmu_model ibm_power9 = {
	POWER_MODEL("power9", "Power ISA 3.0"),
	.features = POWER_ISA_300,
	.events = (const struct event_row *const[]){
		book3s, isa300, power9, book3s_modelled, before_power10_modelled, power9_modelled,
		NULL },
};

const struct vpmu_model ibm_power10 = {
	POWER_MODEL("power10", "Power ISA 3.1"),
	.features = POWER_ISA_300 | POWER_ISA_310,
	.events = (const struct event_row *const[]){
		book3s, isa300, power10, book3s_modelled, power10_modelled, NULL },
};
/* clang-format on */
