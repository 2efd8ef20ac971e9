// SPDX-License-Identifier: MIT
/* Zen 2. */
#include "models/x86/amd-events.h"
#include "models/x86/amd.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(0x0f03, "RETIRED_SSE_AVX_FLOPS:ANY", NULL, FLOPS, "Floating-point operations"),
	EVENT(0xff03, "RETIRED_SSE_AVX_FLOPS:ALL", NULL, FLOPS, "The same, as perf encodes it"),
	END_OF_EVENTS,
};

#define REFILLS(masks) "DATA_CACHE_REFILLS_FROM_SYSTEM:" masks

static const struct event_row modelled[] = {
	EVENT(0xc3, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", "branch-misses",
	      MISPREDICTS | FAR_BRANCHES, "Mispredicted branches, and all far ones"),
	UMASK(0x0143, REFILLS("MABRESP_LCL_L2"), DATA_LINES & FROM_L2, "Loads and stores that hit L2"),
	UMASK(0x0243, REFILLS("LS_MABRESP_LCL_CACHE"), DATA_LINES & FROM_L3,
	      "Loads and stores that hit L3"),
	UMASK(0x0843, REFILLS("LS_MABRESP_LCL_DRAM"), DATA_LINES & FROM_MEMORY,
	      "Loads and stores that miss L3"),
	UMASK(0x1043, REFILLS("LS_MABRESP_RMT_CACHE"), ABSENT, "Lines from another node's cache"),
	UMASK(0x4043, REFILLS("LS_MABRESP_RMT_DRAM"), ABSENT, "Lines from another node's memory"),
	END_OF_EVENTS,
};

static const struct event_row timed[] = {
	EVENT(0xc1, "RETIRED_UOPS", NULL, UOPS, "Micro-operations retired"),
	EVENT(0x03aa, "UOPS_DISPATCHED_FROM_DECODER:DECODER_DISPATCHED:OPCACHE_DISPATCHED", NULL,
	      ISSUED_SLOTS, "Micro-operations issued, on wrong paths too"),
	EVENT(0xffaa, "UOPS_DISPATCHED_FROM_DECODER:ALL", NULL, ISSUED_SLOTS,
	      "The same, as perf encodes it"),
	EVENT(0xa9, "UOPS_QUEUE_EMPTY", NULL, FETCH_STALLS, "Stalls of the front end"),
	END_OF_EVENTS,
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(32), 8 },
	[VPMU_PART_L2] = { KIB(512), 8 }, [VPMU_PART_L3] = { MIB(16), 16 },
	[VPMU_PART_ITLB] = { 64, 64 }, [VPMU_PART_DTLB] = { 64, 64 }, [VPMU_PART_TLB2] = { 2048, 16 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(32768, 24, 1024, 32),
} };

const struct vpmu_model zen2_model = {
	.info = {
		.name = "zen2",
		.description = "AMD PerfCtrCore",
		AMD_CPU,
		.general_counters = 6,
		.qemu_cpu = "EPYC-Rome",
		.core = "zen2",
		.slots = 6,
		.cpu_flags = AVX2_CPU_FLAGS " adx rdseed clflushopt clwb sha_ni rdpid sse4a",
		.compiler_option = "-march=znver2",
		.libpfm_name = "amd64_fam17h_zen2",
	},
	.family = &amd_family,
	.features = AMD_PERFCTR_CORE,
	.general_width = 48,
	.cpus = CPU_LIST(CPU_MODELS(0x17, 0x30, 0xff)),
	/* Zen, Hygon's copy of it, and Zen 3. */
	.similar_cpus = CPU_LIST(
		CPU_FAMILIES(0x17, 0x18), CPU_MODELS(0x19, 0, 0x0f), CPU_MODELS(0x19, 0x20, 0x5f)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		amd_since_zen, events, amd_since_k8_modelled, amd_since_zen_modelled, modelled,
		amd_since_zen_timed, timed, amd_since_zen_never),
};
/* clang-format on */
