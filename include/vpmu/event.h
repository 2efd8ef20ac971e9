/* SPDX-License-Identifier: MIT */
/* What can be counted, named by meaning and not by any vendor's encoding. */
#ifndef VPMU_EVENT_H
#define VPMU_EVENT_H

#include <stdint.h>

/* Values are stable, and new events are added at the end. */
enum vpmu_event {
	VPMU_EVENT_INSTRUCTIONS,
	VPMU_EVENT_CYCLES,
	VPMU_EVENT_REF_CYCLES,
	VPMU_EVENT_BRANCHES,
	/* Every branch is also exactly one of these eight. */
	VPMU_EVENT_COND_TAKEN,
	VPMU_EVENT_COND_NOT_TAKEN,
	VPMU_EVENT_DIRECT_JUMPS,
	VPMU_EVENT_INDIRECT_JUMPS,
	VPMU_EVENT_DIRECT_CALLS,
	VPMU_EVENT_INDIRECT_CALLS,
	VPMU_EVENT_RETURNS,
	VPMU_EVENT_FAR_BRANCHES,
	/* Instructions that read memory, however often. On x86, a prefetch is one too. */
	VPMU_EVENT_LOADS,
	VPMU_EVENT_STORES, /* and those that write it */
	/* Floating-point arithmetic instructions, by width in bits. A multiply-add counts twice. */
	VPMU_EVENT_FP_SCALAR_DOUBLE,
	VPMU_EVENT_FP_SCALAR_SINGLE,
	VPMU_EVENT_FP_128_DOUBLE,
	VPMU_EVENT_FP_128_SINGLE,
	VPMU_EVENT_FP_256_DOUBLE,
	VPMU_EVENT_FP_256_SINGLE,
	VPMU_EVENT_FP_512_DOUBLE,
	VPMU_EVENT_FP_512_SINGLE,
	VPMU_EVENT_FLOPS, /* the same but for minimum and maximum, once for each element */
	/* The next come from the models of <vpmu/uarch.h>. Mispredicted branches, by kind: */
	VPMU_EVENT_COND_TAKEN_MISSES,
	VPMU_EVENT_COND_NOT_TAKEN_MISSES,
	VPMU_EVENT_INDIRECT_JUMP_MISSES,
	VPMU_EVENT_INDIRECT_CALL_MISSES,
	VPMU_EVENT_RETURN_MISSES,
	/* References to a line, by where it was found. Fetches that hit L1 have no count. */
	VPMU_EVENT_FETCHES_FROM_L2,
	VPMU_EVENT_FETCHES_FROM_L3,
	VPMU_EVENT_FETCHES_FROM_MEMORY,
	VPMU_EVENT_LOADS_FROM_L1,
	VPMU_EVENT_LOADS_FROM_L2,
	VPMU_EVENT_LOADS_FROM_L3,
	VPMU_EVENT_LOADS_FROM_MEMORY,
	VPMU_EVENT_STORES_FROM_L1,
	VPMU_EVENT_STORES_FROM_L2,
	VPMU_EVENT_STORES_FROM_L3,
	VPMU_EVENT_STORES_FROM_MEMORY,
	/* References that miss their first-level TLB: found in the second, or not. */
	VPMU_EVENT_FETCH_TLB2_HITS,
	VPMU_EVENT_FETCH_TLB_WALKS,
	VPMU_EVENT_LOAD_TLB2_HITS,
	VPMU_EVENT_LOAD_TLB_WALKS,
	VPMU_EVENT_STORE_TLB2_HITS,
	VPMU_EVENT_STORE_TLB_WALKS,
	/* What micro-operations add to the loads and stores: see <vpmu/cost.h>. */
	VPMU_EVENT_EXTRA_LOADS,
	VPMU_EVENT_EXTRA_STORES,
};

/* A set of events is a 64-bit mask. A counter adds up all the events in its set. */
#define VPMU_MAX_EVENTS 64
#define VPMU_EVENT_BIT(event) (UINT64_C(1) << (event))
#define VPMU_EVENT_RANGE(first, last) (2 * VPMU_EVENT_BIT(last) - VPMU_EVENT_BIT(first))

#define VPMU_PREDICTOR_EVENTS \
	VPMU_EVENT_RANGE(VPMU_EVENT_COND_TAKEN_MISSES, VPMU_EVENT_RETURN_MISSES)
#define VPMU_CACHE_EVENTS VPMU_EVENT_RANGE(VPMU_EVENT_FETCHES_FROM_L2, VPMU_EVENT_STORE_TLB_WALKS)
#define VPMU_EXTRA_EVENTS VPMU_EVENT_RANGE(VPMU_EVENT_EXTRA_LOADS, VPMU_EVENT_EXTRA_STORES)

/*
 * Stands in a set for any event of a feature that emulated CPUs lack, such as TSX. For the tally it
 * is an exact 0. A physical CPU may have the feature, so for its source the set is absent.
 */
#define VPMU_NEVER_EMULATED VPMU_EVENT_BIT(VPMU_MAX_EVENTS - 3)

/* How far a count can be trusted. */
enum vpmu_fidelity {
	VPMU_FIDELITY_EXACT, /* architectural, the same on every run */
	VPMU_FIDELITY_MODELLED, /* from a documented model; does not predict hardware */
	VPMU_FIDELITY_TIMED, /* follows a clock */
	VPMU_FIDELITY_HARDWARE, /* from a physical counter */
	VPMU_FIDELITY_ABSENT, /* counts 0 */
};

/*
 * The circumstances of an event. A *place* has one bit from each group. A *filter* has any
 * bits, and matches a place if it has all of that place's.
 */
#define VPMU_IN_USER (1u << 0)
#define VPMU_IN_KERNEL (1u << 1)
#define VPMU_IN_HYPERVISOR (1u << 2)
#define VPMU_ANY_PRIVILEGE (VPMU_IN_USER | VPMU_IN_KERNEL | VPMU_IN_HYPERVISOR)

/* Whether the guest runs its own code, or a nested guest of its own. */
#define VPMU_IN_HOST (1u << 4)
#define VPMU_IN_NESTED (1u << 5)
#define VPMU_ANY_NESTING (VPMU_IN_HOST | VPMU_IN_NESTED)

#define VPMU_IN_TASK (1u << 6)
#define VPMU_IN_INTERRUPT (1u << 7)
#define VPMU_ANY_ACTIVITY (VPMU_IN_TASK | VPMU_IN_INTERRUPT)

/* In a place: on another thread of the core. In a filter: on those as well. */
#define VPMU_WITH_SIBLINGS (1u << 8)

struct vpmu_selector {
	uint64_t events;
	uint32_t filter;
};

/* "instructions", "cond-taken" and so on; NULL past the last event. */
const char *vpmu_event_name(enum vpmu_event event);

/* "exact", "modelled", "timed", "hardware" or "absent". */
const char *vpmu_fidelity_name(enum vpmu_fidelity fidelity);

#endif
