// SPDX-License-Identifier: MIT
/* AMD's models and their events. */
#include "models/amd.h"
#include "models/modelled.h"
#include "models/never.h"

/* clang-format off */
static const struct event_row k8[] = {
	EVENT(0x76, "CPU_CLK_UNHALTED", "cycles", CYCLES, "Core cycles"),
	EVENT(0xc0, "RETIRED_INSTRUCTIONS", "instructions", INSTRUCTIONS, "Instructions retired"),
	EVENT(0xc2, "RETIRED_BRANCH_INSTRUCTIONS", "branches", BRANCHES, "Branches, far ones too"),
	EVENT(0xc4, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", NULL, NEAR_TAKEN | FAR_BRANCHES,
	      "Branches taken"),
	EVENT(0xc6, "RETIRED_FAR_CONTROL_TRANSFERS", NULL, FAR_BRANCHES,
	      "Far branches, system calls and their returns"),
	EVENT(0xc8, "RETIRED_NEAR_RETURNS", NULL, RETURNS, "Near returns"),
	EVENT(0xd0, "DECODER_EMPTY", "stalled-cycles-frontend", ABSENT, "Front-end stalls"),
	EVENT(0xd1, "DISPATCH_STALLS", "stalled-cycles-backend", ABSENT, "Back-end stalls"),
	END_OF_EVENTS,
};

static const struct event_row zen[] = {
	EVENT(0x76, "CYCLES_NOT_IN_HALT", "cycles", CYCLES, "Core cycles"),
	EVENT(0xc0, "RETIRED_INSTRUCTIONS", "instructions", INSTRUCTIONS, "Instructions retired"),
	EVENT(0xc2, "RETIRED_BRANCH_INSTRUCTIONS", "branches", BRANCHES, "Branches, far ones too"),
	EVENT(0xc4, "RETIRED_TAKEN_BRANCH_INSTRUCTIONS", NULL, NEAR_TAKEN | FAR_BRANCHES,
	      "Branches taken"),
	EVENT(0xc6, "RETIRED_FAR_CONTROL_TRANSFERS", NULL, FAR_BRANCHES,
	      "Far branches, system calls and their returns"),
	EVENT(0xc8, "RETIRED_NEAR_RETURNS", NULL, RETURNS, "Near returns"),
	EVENT(0xd1, "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS", NULL, CONDITIONAL,
	      "Conditional branches"),
	END_OF_EVENTS,
};

static const struct event_row zen2[] = {
	EVENT(0x0f03, "RETIRED_SSE_AVX_FLOPS:ANY", NULL, FLOPS, "Floating-point operations"),
	EVENT(0xff03, "RETIRED_SSE_AVX_FLOPS:ALL", NULL, FLOPS, "The same, as perf encodes it"),
	END_OF_EVENTS,
};

static const struct event_row zen4[] = {
	EVENT(0x1f03, "RETIRED_SSE_AVX_FLOPS:ANY", NULL, FLOPS, "Floating-point operations"),
	EVENT(0x100000120, "P0_FREQ_CYCLES_NOT_IN_HALT", "ref-cycles", REF_CYCLES,
	      "Reference cycles, at the TSC's rate"),
	END_OF_EVENTS,
};

const struct vpmu_model amd_k8 = {
	.info = { "k8", "AMD's four legacy counters", VPMU_VENDOR_AMD, .general_counters = 4 },
	.family = &amd_family,
	.general_width = 48,
	.events = (const struct event_row *const[]){ k8, amd_modelled, k8_modelled, NULL },
};

const struct vpmu_model amd_zen2 = {
	.info = { "zen2", "AMD PerfCtrCore", VPMU_VENDOR_AMD, .general_counters = 6 },
	.family = &amd_family,
	.features = AMD_PERFCTR_CORE,
	.general_width = 48,
	.events = (const struct event_row *const[]){
		zen, zen2, amd_modelled, zen_modelled, zen2_modelled, zen_never, NULL },
};

const struct vpmu_model amd_zen4 = {
	.info = { "zen4", "AMD PerfMonV2", VPMU_VENDOR_AMD, .general_counters = 6 },
	.family = &amd_family,
	.features = AMD_PERFCTR_CORE | AMD_PERFMON_V2,
	.general_width = 48,
	.events = (const struct event_row *const[]){
		zen, zen4, amd_modelled, zen_modelled, zen4_modelled, zen_never, zen4_never, NULL },
};
/* clang-format on */
