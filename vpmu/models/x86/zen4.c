// SPDX-License-Identifier: MIT
/* Zen 4. */
#include "models/x86/amd-events.h"
#include "models/x86/amd.h"

/* clang-format off */
static const struct event_row events[] = {
	EVENT(0x1f03, "RETIRED_SSE_AVX_FLOPS:ANY", NULL, FLOPS, "Floating-point operations"),
	EVENT(0x100000120, "P0_FREQ_CYCLES_NOT_IN_HALT", "ref-cycles", REF_CYCLES,
	      "Reference cycles, at the TSC's rate"),
	END_OF_EVENTS,
};

/* One event leaves out prefetches, and the other does not. */
#define FILLS(number, event) \
	UMASK(0x0100 | (number), event ":LCL_L2", DATA_LINES & FROM_L2, \
	      "Loads and stores that hit L2"), \
	UMASK(0x0200 | (number), event ":LOCAL_CCX", DATA_LINES & FROM_L3, \
	      "Loads and stores that hit L3"), \
	UMASK(0x0800 | (number), event ":DRAM_IO_NEAR", DATA_LINES & FROM_MEMORY, \
	      "Loads and stores that miss L3"), \
	UMASK(0x4000 | (number), event ":DRAM_IO_FAR", ABSENT, "Lines from another node's memory"), \
	EVENT(0xff00 | (number), event ":ALL", NULL, DATA_LINES & PAST_L1, \
	      "Loads and stores that miss L1")

static const struct event_row modelled[] = {
	EVENT(0xc3, "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", "branch-misses", MISPREDICTS,
	      "Mispredicted branches"),
	FILLS(0x43, "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM"),
	FILLS(0x44, "ANY_DATA_CACHE_FILLS_FROM_SYSTEM"),
	EVENT(0x3f41, "MAB_ALLOCATION_BY_TYPE:LS", NULL, DATA_LINES & PAST_L1,
	      "Loads and stores that miss L1"),
	EVENT(0x7f41, "MAB_ALLOCATION_BY_TYPE:ALL", NULL, DATA_LINES & PAST_L1,
	      "Loads and stores that miss L1"),
	EVENT(0x10000188e, "IC_TAG_HIT_MISS:IC_MISS", NULL, FETCH_LINES & PAST_L1,
	      "Fetches that miss L1"),
	EVENT(0x0f85, "L1_ITLB_MISS_L2_ITLB_MISS:IF4K:IF2M:IF1G:COALESCED4K", NULL, WALKS(FETCH),
	      "Fetches that miss both TLBs"),
	END_OF_EVENTS,
};

static const struct event_row timed[] = {
	EVENT(0xc1, "RETIRED_OPS", NULL, RETIRING_SLOTS, "Slots that retired"),
	EVENT(0x07aa, "OPS_SOURCE_DISPATCHED_FROM_DECODER:DECODER:OPCACHE:LOOP_BUFFER", NULL,
	      ISSUED_SLOTS, "Micro-operations issued, on wrong paths too"),
	EVENT(0xa9, "OPS_QUEUE_EMPTY", NULL, FETCH_STALLS, "Stalls of the front end"),
	/* AMD has no slots of recovery: the front end supplies nothing in them. */
	EVENT(0x1000001a0, "DISPATCH_STALLS_1:FE_NO_OPS", NULL, FRONT_END_SLOTS | SLOTS(RECOVERY),
	      "Slots that the front end left empty, in recovery too"),
	EVENT(0x1060001a0, "DISPATCH_STALLS_1:FE_NO_OPS:c=6", NULL, FETCH_STALLS | RECOVERY_CYCLES,
	      "Stalls of the front end, and recovery"),
	EVENT(0x100001ea0, "DISPATCH_STALLS_1:BE_STALLS", NULL, BACK_END_SLOTS,
	      "Slots that the back end could not take"),
	END_OF_EVENTS,
};

static const struct event_row never[] = {
	LACKING("AVX-512", 0x1003, "RETIRED_SSE_AVX_FLOPS:BFLOAT_MAC_FLOPS"),
	LACKING("AVX-512", 0x2008, "RETIRED_FP_OPS_BY_WIDTH:PACK512_UOPS_RETIRED"),
	END_OF_EVENTS,
};

static const struct vpmu_geometry geometry = { {
	[VPMU_PART_L1I] = { KIB(32), 8 }, [VPMU_PART_L1D] = { KIB(32), 8 },
	[VPMU_PART_L2] = { MIB(1), 8 }, [VPMU_PART_L3] = { MIB(32), 16 },
	[VPMU_PART_ITLB] = { 64, 64 }, [VPMU_PART_DTLB] = { 72, 72 }, [VPMU_PART_TLB2] = { 3072, 24 },
	LINE_AND_PAGE(64, KIB(4)), PREDICTOR(32768, 24, 4096, 32),
} };

const struct vpmu_model zen4_model = {
	.info = {
		.name = "zen4",
		.description = "AMD PerfMonV2",
		AMD_CPU,
		.general_counters = 6,
		.qemu_cpu = "EPYC-Genoa",
		.core = "zen4",
		.slots = 6,
		.cpu_flags = AVX2_CPU_FLAGS " adx rdseed clflushopt clwb sha_ni rdpid sse4a pku vaes",
		/* TCG has no AVX-512. */
		.compiler_option = "-march=znver3",
		.libpfm_name = "amd64_fam19h_zen4",
	},
	.family = &amd_family,
	.features = AMD_PERFCTR_CORE | AMD_PERFMON_V2,
	.general_width = 48,
	.cpus = CPU_LIST(CPU_MODELS(0x19, 0x10, 0x1f), CPU_MODELS(0x19, 0x60, UINT_MAX)),
	.similar_cpus = CPU_LIST(CPU_FAMILIES(0x1a, UINT_MAX)),
	.geometry = &geometry,
	.events = EVENT_LISTS(
		amd_since_zen, events, amd_since_k8_modelled, amd_since_zen_modelled, modelled,
		amd_since_zen_timed, timed, amd_since_zen_never, never),
};
/* clang-format on */
