// SPDX-License-Identifier: MIT
/* Names of events, and the fidelity of their sums. */
#include <vpmu/source.h>

#include "core/util.h"

const char *vpmu_event_name(enum vpmu_event event)
{
	static const char *const names[] = {
		[VPMU_EVENT_INSTRUCTIONS] = "instructions",
		[VPMU_EVENT_CYCLES] = "cycles",
		[VPMU_EVENT_REF_CYCLES] = "ref-cycles",
		[VPMU_EVENT_BRANCHES] = "branches",
		[VPMU_EVENT_COND_TAKEN] = "cond-taken",
		[VPMU_EVENT_COND_NOT_TAKEN] = "cond-not-taken",
		[VPMU_EVENT_DIRECT_JUMPS] = "direct-jumps",
		[VPMU_EVENT_INDIRECT_JUMPS] = "indirect-jumps",
		[VPMU_EVENT_DIRECT_CALLS] = "direct-calls",
		[VPMU_EVENT_INDIRECT_CALLS] = "indirect-calls",
		[VPMU_EVENT_RETURNS] = "returns",
		[VPMU_EVENT_FAR_BRANCHES] = "far-branches",
		[VPMU_EVENT_LOADS] = "loads",
		[VPMU_EVENT_STORES] = "stores",
		[VPMU_EVENT_FP_SCALAR_DOUBLE] = "fp-scalar-double",
		[VPMU_EVENT_FP_SCALAR_SINGLE] = "fp-scalar-single",
		[VPMU_EVENT_FP_128_DOUBLE] = "fp-128-double",
		[VPMU_EVENT_FP_128_SINGLE] = "fp-128-single",
		[VPMU_EVENT_FP_256_DOUBLE] = "fp-256-double",
		[VPMU_EVENT_FP_256_SINGLE] = "fp-256-single",
		[VPMU_EVENT_FP_512_DOUBLE] = "fp-512-double",
		[VPMU_EVENT_FP_512_SINGLE] = "fp-512-single",
		[VPMU_EVENT_FLOPS] = "flops",
		[VPMU_EVENT_COND_TAKEN_MISSES] = "cond-taken-misses",
		[VPMU_EVENT_COND_NOT_TAKEN_MISSES] = "cond-not-taken-misses",
		[VPMU_EVENT_INDIRECT_JUMP_MISSES] = "indirect-jump-misses",
		[VPMU_EVENT_INDIRECT_CALL_MISSES] = "indirect-call-misses",
		[VPMU_EVENT_RETURN_MISSES] = "return-misses",
		[VPMU_EVENT_FETCHES_FROM_L2] = "fetches-from-l2",
		[VPMU_EVENT_FETCHES_FROM_L3] = "fetches-from-l3",
		[VPMU_EVENT_FETCHES_FROM_MEMORY] = "fetches-from-memory",
		[VPMU_EVENT_LOADS_FROM_L1] = "loads-from-l1",
		[VPMU_EVENT_LOADS_FROM_L2] = "loads-from-l2",
		[VPMU_EVENT_LOADS_FROM_L3] = "loads-from-l3",
		[VPMU_EVENT_LOADS_FROM_MEMORY] = "loads-from-memory",
		[VPMU_EVENT_STORES_FROM_L1] = "stores-from-l1",
		[VPMU_EVENT_STORES_FROM_L2] = "stores-from-l2",
		[VPMU_EVENT_STORES_FROM_L3] = "stores-from-l3",
		[VPMU_EVENT_STORES_FROM_MEMORY] = "stores-from-memory",
		[VPMU_EVENT_FETCH_TLB2_HITS] = "fetch-tlb2-hits",
		[VPMU_EVENT_FETCH_TLB_WALKS] = "fetch-tlb-walks",
		[VPMU_EVENT_LOAD_TLB2_HITS] = "load-tlb2-hits",
		[VPMU_EVENT_LOAD_TLB_WALKS] = "load-tlb-walks",
		[VPMU_EVENT_STORE_TLB2_HITS] = "store-tlb2-hits",
		[VPMU_EVENT_STORE_TLB_WALKS] = "store-tlb-walks",
		[VPMU_EVENT_EXTRA_LOADS] = "extra-loads",
		[VPMU_EVENT_EXTRA_STORES] = "extra-stores",
	};

	return (size_t)event < ARRAY_SIZE(names) ? names[event] : NULL;
}

const char *vpmu_fidelity_name(enum vpmu_fidelity fidelity)
{
	static const char *const names[] = {
		[VPMU_FIDELITY_EXACT] = "exact",   [VPMU_FIDELITY_MODELLED] = "modelled",
		[VPMU_FIDELITY_TIMED] = "timed",   [VPMU_FIDELITY_HARDWARE] = "hardware",
		[VPMU_FIDELITY_ABSENT] = "absent",
	};

	return (size_t)fidelity < ARRAY_SIZE(names) ? names[fidelity] : NULL;
}

enum vpmu_fidelity vpmu_source_fidelity(const struct vpmu_source_ops *ops, void *source,
					uint64_t events)
{
	enum vpmu_fidelity weakest = events ? VPMU_FIDELITY_EXACT : VPMU_FIDELITY_ABSENT;

	for_each_bit(event, events) {
		enum vpmu_fidelity fidelity = ops->fidelity(source, (enum vpmu_event)event);

		if (fidelity > weakest)
			weakest = fidelity;
	}
	return weakest;
}
