/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counting under TCG, for any target. Documentation/internals.md explains the scheme.
 *
 * Each place has a word in CPUState that packs three running counts. A field starts out as far
 * below its top bit as its budget allows, so one test finds any that has been exceeded.
 */
#ifndef VPMU_TCG_COUNT_H
#define VPMU_TCG_COUNT_H

#include <vpmu/cost.h>
#include <vpmu/monitor.h>
#include <vpmu/tally.h>

#include "tcg-hooks.h"

/* A place's number is made of these bits. */
#define PLACE_USER 1
#define PLACE_NESTED 2
#define PLACES 4
/* Added to a place's number, for that place on the core's other threads. */
#define PLACE_SIBLING PLACES
#define SIBLING_PLACES PLACE_NESTED /* the CPUs that count for a whole core do not nest */

#define FIELD_BITS 21
#define FIELD_CYCLES 0
#define FIELD_INSTRUCTIONS FIELD_BITS
#define FIELD_BRANCHES (2 * FIELD_BITS)
#define FIELD_TOP BIT_ULL(FIELD_BITS - 1)
#define WORD_EXCEEDED \
	(FIELD_TOP << FIELD_CYCLES | FIELD_TOP << FIELD_INSTRUCTIONS | FIELD_TOP << FIELD_BRANCHES)

/* These have no field: they are counted after their instruction, which ends its block. */
#define FIRST_LATE_EVENT VPMU_EVENT_COND_TAKEN
#define LATE_EVENTS (EVENTS - FIRST_LATE_EVENT)
#define EVENTS (VPMU_EVENT_FLOPS + 1)

/* The level of instrumentation, in cflags. */
#define LEVEL_USER (1u << CF_VPMU_SHIFT)
#define LEVEL_KERNEL (2u << CF_VPMU_SHIFT)
#define LEVEL_BRANCH_KINDS (4u << CF_VPMU_SHIFT)
#define LEVEL_MEMORY (8u << CF_VPMU_SHIFT)
#define LEVEL_FLOAT (16u << CF_VPMU_SHIFT)
#define LEVEL_LATE (LEVEL_BRANCH_KINDS | LEVEL_MEMORY | LEVEL_FLOAT)

#define EVENT_RANGE(first, last) (2 * VPMU_EVENT_BIT(last) - VPMU_EVENT_BIT(first))

typedef struct VPMUTarget {
	unsigned int (*place)(CPUState *cpu);
	/* Whether the vCPU would take an interrupt now. */
	bool (*interrupt_due)(CPUState *cpu);
	/* Optional. The tally is up to date, and has called back. */
	void (*after_sync)(CPUState *cpu);
} VPMUTarget;

typedef struct VPMUCounting {
	/* Translated code counts these down, and asks for attention below 0. */
	int32_t late_left[PLACES][LATE_EVENTS];

	/* The values up to which the tally has been told. */
	int32_t late_told[PLACES][LATE_EVENTS];
	uint64_t words_told[PLACES];
	uint64_t totals[PLACES + SIBLING_PLACES][EVENTS];

	struct vpmu_tally *tally;
	const VPMUTarget *target;
	unsigned int places; /* that this CPU can be in */
	uint32_t least_level; /* whatever the tally needs */
	vpmu_deadline_fn *after_deadline; /* optional */
	void *after_deadline_cookie;

	/* Of a block that did not fit its budget, in instructions. All 0 if there is none. */
	struct VPMUPieces {
		unsigned int total, done;
		unsigned int running; /* the piece that was last let run */
		unsigned int most; /* for the next */
	} pieces;
	bool delivering; /* no instruction may run before an interrupt that was raised */
	uint64_t lingered; /* cycles run with more instrumentation than was needed */

	bool timing; /* somebody counts reference cycles */
	bool asleep;
	unsigned int timed_place;
	int64_t ticks_told;

	struct vpmu_monitor_cpu *monitor; /* or NULL */
	uint8_t probe_hit; /* its number plus 1, from translated code */

	bool in_handler; /* of an interrupt */
	bool counts_as_handler; /* follows in_handler when the counts so far have been told */
	bool splitting; /* somebody cares for the difference */
	uint64_t interrupted_sp;

	struct VPMUThread *thread; /* NULL unless the core has several */
} VPMUCounting;

static inline uint32_t tally_place(const VPMUCounting *c, unsigned int place)
{
	bool in_handler = c->counts_as_handler && !(place & (PLACE_USER | PLACE_SIBLING));

	return (place & PLACE_USER ? VPMU_IN_USER : VPMU_IN_KERNEL) |
	       (place & PLACE_NESTED ? VPMU_IN_NESTED : VPMU_IN_HOST) |
	       (in_handler ? VPMU_IN_INTERRUPT : VPMU_IN_TASK) |
	       (place & PLACE_SIBLING ? VPMU_WITH_SIBLINGS : 0);
}

static inline uint32_t level_for_place(unsigned int place)
{
	return place & PLACE_USER ? LEVEL_USER : LEVEL_KERNEL;
}

/* The instrumentation that counts these events in this place. */
static inline uint32_t level_for(unsigned int place, uint64_t events)
{
	uint64_t branch_kinds = EVENT_RANGE(VPMU_EVENT_COND_TAKEN, VPMU_EVENT_FAR_BRANCHES);
	uint64_t memory = EVENT_RANGE(VPMU_EVENT_LOADS, VPMU_EVENT_STORES);
	uint64_t floating = EVENT_RANGE(VPMU_EVENT_FP_SCALAR_DOUBLE, VPMU_EVENT_FLOPS);

	return (events ? level_for_place(place) : 0) |
	       (events & branch_kinds ? LEVEL_BRANCH_KINDS : 0) |
	       (events & memory ? LEVEL_MEMORY : 0) | (events & floating ? LEVEL_FLOAT : 0);
}

/* What an instruction adds to its place's word when it retires. */
static inline uint64_t charge_for(const struct vpmu_cost *cost)
{
	uint64_t branches = cost->flow == VPMU_FLOW_BRANCH || cost->flow == VPMU_FLOW_CONDITIONAL;

	return (uint64_t)cost->cycles << FIELD_CYCLES | BIT_ULL(FIELD_INSTRUCTIONS) |
	       branches << FIELD_BRANCHES;
}

/* Sets up and releases cpu->vpmu. */
void tcg_vpmu_init(CPUState *cpu, const VPMUTarget *target, bool can_nest);
void tcg_vpmu_destroy(CPUState *cpu);

/* Adds to @counts the events in a place that the tally has yet to be told of. */
void tcg_vpmu_untold(const CPUState *cpu, unsigned int place, uint64_t unretired,
		     uint64_t counts[EVENTS]);
void tcg_vpmu_tell(VPMUCounting *c, unsigned int place, enum vpmu_event event, uint64_t count);

/* Syncs, and sets the level and the budgets. Not from within a block, which must keep both. */
void tcg_vpmu_plan(CPUState *cpu);

/* Records what the instruction in translation is. */
void tcg_vpmu_note_insn(VPMUBlock *block, const struct vpmu_cost *cost);

/*
 * Brings the tally up to date and lets deadlines pass. A helper passes the cost of its own
 * instruction, which is the last in its block and has not retired; other callers pass NULL.
 */
void tcg_vpmu_sync(CPUState *cpu, const struct vpmu_cost *running);

/* After anything that may have changed the tally's channels or deadlines. */
void tcg_vpmu_replan(CPUState *cpu);

/* The same, after the machine and its clock were set to another time. */
void tcg_vpmu_restart(CPUState *cpu);

/* Counts an instruction that no block was charged for. */
void tcg_vpmu_retire(CPUState *cpu, unsigned int place, const struct vpmu_cost *cost);

/* For the monitor, while the VM is stopped. */
void tcg_vpmu_set_probes(const uint64_t *addresses, unsigned int count);

/* Whether the blocks that run now count. */
bool tcg_vpmu_counting_here(CPUState *cpu);

#endif
