/* SPDX-License-Identifier: MIT */
/* What can be counted, named by meaning and not by any vendor's encoding. */
#ifndef VPMU_EVENT_H
#define VPMU_EVENT_H

#include <stdbool.h>
#include <stdint.h>

/* <vpmu/event-list.h> has a row for each. Values are stable, and below VPMU_EVENT_LIMIT. */
enum vpmu_event {
#define VPMU_EVENT_ROW(number, id, ...) VPMU_EVENT_##id = (number),
#include <vpmu/event-list.h>
#undef VPMU_EVENT_ROW
};

#define VPMU_EVENT_LIMIT 512

/*
 * A *set* is a 64-bit mask, the short way to write a sum of early events that each count once.
 * Later events, and weights, take a struct vpmu_sum: see <vpmu/sum.h>.
 */
#define VPMU_MAX_EVENTS 64
#define VPMU_EVENT_BIT(event) (UINT64_C(1) << (event))
#define VPMU_EVENT_RANGE(first, last) (2 * VPMU_EVENT_BIT(last) - VPMU_EVENT_BIT(first))

/* These sets never grow. To classify an event, ask vpmu_base_event(). */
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
	VPMU_FIDELITY_MODELLED, /* from a documented model */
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

/* What an emulator must watch in order to count an event. */
enum vpmu_instrumentation {
	VPMU_INSTRUMENT_BLOCKS, /* only which code runs */
	VPMU_INSTRUMENT_CLOCK,
	VPMU_INSTRUMENT_BRANCH_KINDS,
	VPMU_INSTRUMENT_MEMORY, /* which instructions load and store */
	VPMU_INSTRUMENT_FLOAT,
	VPMU_INSTRUMENT_CACHES, /* each reference, for vpmu_uarch_refer() */
	VPMU_INSTRUMENT_PREDICTOR, /* each branch, for vpmu_uarch_predict() */
	VPMU_INSTRUMENT_CORE, /* each instruction and reference, for the model of a core */
};

/* Constant and owned by the library. Grows only at the end. */
struct vpmu_base_event_info {
	const char *name;
	enum vpmu_fidelity fidelity; /* under emulation */
	enum vpmu_instrumentation instrumentation;
	enum vpmu_event group; /* names those that never share a cycle, if the next is true */
	bool one_a_cycle; /* at most, of all the events in its group */
	bool siblings_add_up; /* so it can be counted with VPMU_WITH_SIBLINGS */
};

/* NULL for a number that is no event's. To visit them all, go up to VPMU_EVENT_LIMIT. */
const struct vpmu_base_event_info *vpmu_base_event(enum vpmu_event event);

/* "instructions", "cond-taken" and so on; NULL for a number that is no event's. */
const char *vpmu_event_name(enum vpmu_event event);

/* "exact", "modelled", "timed", "hardware" or "absent". */
const char *vpmu_fidelity_name(enum vpmu_fidelity fidelity);

#endif
