// SPDX-License-Identifier: MIT
/*
 * A vendor keeps an event's name for as long as it keeps its meaning, which it does not do with
 * codes. So this table has names, and libpfm4 says which of them the host has.
 */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <pthread.h>
#include <vpmu/event.h>

#include "sources/host-codes.h"

#define ONE(name) VPMU_EVENT_BIT(VPMU_EVENT_##name)
#define NEAR_TAKEN (ONE(COND_TAKEN) | VPMU_EVENT_RANGE(VPMU_EVENT_DIRECT_JUMPS, VPMU_EVENT_RETURNS))

/* An event select's bits for the rings, the interrupt and enabling, which perf sets itself. */
#define CONTROL_BITS UINT64_C(0x530000)

/*
 * Cache and TLB events are left out, as each CPU adds its own share of prefetches and speculation.
 * So are slots and stalls, which would not fit the formulas of the guest's PMU.
 */
/* clang-format off */
static const struct meaning {
	uint64_t events;
	const char *names[4];
} meanings[] = {
	{ ONE(COND_TAKEN), { "BR_INST_RETIRED:COND_TAKEN" } },
	{ ONE(COND_NOT_TAKEN), { "BR_INST_RETIRED:COND_NTAKEN", "BR_INST_RETIRED:NOT_TAKEN" } },
	{ ONE(COND_TAKEN) | ONE(COND_NOT_TAKEN),
	  { "BR_INST_RETIRED:COND", "BR_INST_RETIRED:CONDITIONAL",
	    "RETIRED_CONDITIONAL_BRANCH_INSTRUCTIONS" } },
	{ NEAR_TAKEN, { "BR_INST_RETIRED:NEAR_TAKEN" } },
	{ NEAR_TAKEN | ONE(FAR_BRANCHES), { "RETIRED_TAKEN_BRANCH_INSTRUCTIONS" } },
	{ ONE(DIRECT_CALLS) | ONE(INDIRECT_CALLS), { "BR_INST_RETIRED:NEAR_CALL" } },
	{ ONE(INDIRECT_JUMPS) | ONE(INDIRECT_CALLS), { "BR_INST_RETIRED:INDIRECT" } },
	{ ONE(RETURNS), { "BR_INST_RETIRED:NEAR_RETURN", "RETIRED_NEAR_RETURNS" } },
	{ ONE(FAR_BRANCHES), { "BR_INST_RETIRED:FAR_BRANCH", "RETIRED_FAR_CONTROL_TRANSFERS" } },

	{ ONE(COND_TAKEN_MISSES), { "BR_MISP_RETIRED:COND_TAKEN" } },
	{ ONE(COND_NOT_TAKEN_MISSES), { "BR_MISP_RETIRED:COND_NTAKEN" } },
	{ ONE(COND_TAKEN_MISSES) | ONE(COND_NOT_TAKEN_MISSES),
	  { "BR_MISP_RETIRED:COND", "BR_MISP_RETIRED:CONDITIONAL",
	    "RETIRED_BRANCH_MISPREDICTED_DIRECTION_MISMATCH" } },
	{ VPMU_PREDICTOR_EVENTS & ~ONE(COND_NOT_TAKEN_MISSES),
	  { "BR_MISP_RETIRED:NEAR_TAKEN", "RETIRED_TAKEN_BRANCH_INSTRUCTIONS_MISPREDICTED" } },
	{ ONE(INDIRECT_CALL_MISSES), { "BR_MISP_RETIRED:INDIRECT_CALL", "BR_MISP_RETIRED:NEAR_CALL" } },
	{ ONE(INDIRECT_JUMP_MISSES) | ONE(INDIRECT_CALL_MISSES),
	  { "BR_MISP_RETIRED:INDIRECT", "RETIRED_INDIRECT_BRANCHES_MISPREDICTED",
	    "RETIRED_INDIRECT_BRANCH_INSTRUCTIONS_MISPREDICTED" } },
	{ ONE(RETURN_MISSES), { "BR_MISP_RETIRED:RET", "RETIRED_NEAR_RETURNS_MISPREDICTED" } },

	{ ONE(LOADS), { "MEM_INST_RETIRED:ALL_LOADS" } },
	{ ONE(STORES), { "MEM_INST_RETIRED:ALL_STORES" } },
	{ ONE(LOADS) | ONE(EXTRA_LOADS), { "MEM_UOPS_RETIRED:ALL_LOADS" } },
	{ ONE(STORES) | ONE(EXTRA_STORES), { "MEM_UOPS_RETIRED:ALL_STORES" } },

	{ ONE(FP_SCALAR_DOUBLE), { "FP_ARITH_INST_RETIRED:SCALAR_DOUBLE" } },
	{ ONE(FP_SCALAR_SINGLE), { "FP_ARITH_INST_RETIRED:SCALAR_SINGLE" } },
	{ ONE(FP_128_DOUBLE), { "FP_ARITH_INST_RETIRED:128B_PACKED_DOUBLE" } },
	{ ONE(FP_128_SINGLE), { "FP_ARITH_INST_RETIRED:128B_PACKED_SINGLE" } },
	{ ONE(FP_256_DOUBLE), { "FP_ARITH_INST_RETIRED:256B_PACKED_DOUBLE" } },
	{ ONE(FP_256_SINGLE), { "FP_ARITH_INST_RETIRED:256B_PACKED_SINGLE" } },
	{ ONE(FP_512_DOUBLE), { "FP_ARITH_INST_RETIRED:512B_PACKED_DOUBLE" } },
	{ ONE(FP_512_SINGLE), { "FP_ARITH_INST_RETIRED:512B_PACKED_SINGLE" } },
	{ ONE(FLOPS), { "RETIRED_SSE_AVX_FLOPS:ANY" } },
};
/* clang-format on */

#define MEANINGS (sizeof(meanings) / sizeof(*meanings))

static uint64_t codes[MEANINGS]; /* 0 for what the host lacks */

typedef __typeof__(pfm_initialize) initialize_fn;
typedef __typeof__(pfm_get_os_event_encoding) encode_fn;

static uint64_t encode_first(encode_fn *encode, const char *const *names)
{
	uint64_t code;

	for (; *names; names++) {
		pfm_pmu_encode_arg_t request = { .codes = &code,
						 .count = 1,
						 .size = sizeof(request) };

		if (encode(*names, PFM_PLM3, PFM_OS_NONE, &request) == PFM_SUCCESS)
			return code & ~CONTROL_BITS;
	}
	return 0;
}

/* libpfm4 keeps some old names as aliases: on Skylake, micro-operations stand for instructions. */
static bool is_taken(uint64_t code)
{
	for (size_t i = 0; i < MEANINGS; i++) {
		if (codes[i] == code)
			return true;
	}
	return false;
}

/*
 * libpfm4 serves one choice of PMU in a process, and the process or its environment may have chosen
 * the guest's. So this loads a copy of its own, which sees no environment.
 */
static void ask_libpfm(void)
{
	static char *no_variables[] = { NULL };
	void *library = dlmopen(LM_ID_NEWLM, "libpfm.so.4", RTLD_NOW);
	initialize_fn *initialize;
	encode_fn *encode;
	char ***environment;

	if (!library)
		return;
	environment = dlsym(library, "environ");
	initialize = (initialize_fn *)dlsym(library, "pfm_initialize");
	encode = (encode_fn *)dlsym(library, "pfm_get_os_event_encoding");
	if (environment && initialize && encode) {
		*environment = no_variables;
		initialize();
		for (size_t i = 0; i < MEANINGS; i++) {
			uint64_t code = encode_first(encode, meanings[i].names);

			codes[i] = is_taken(code) ? 0 : code;
		}
	}
	dlclose(library);
}

bool host_code_for(uint64_t events, uint64_t *code)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, ask_libpfm);
	for (size_t i = 0; i < MEANINGS; i++) {
		if (meanings[i].events == events && codes[i]) {
			*code = codes[i];
			return true;
		}
	}
	return false;
}
