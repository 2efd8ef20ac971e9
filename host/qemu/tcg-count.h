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
#include <vpmu/tally.h>

#include "tcg-hooks.h"

/* A place's number is made of these bits. */
#define PLACE_USER 1
#define PLACE_NESTED 2
#define PLACES 4

#define FIELD_BITS 21
#define FIELD_CYCLES 0
#define FIELD_INSTRUCTIONS FIELD_BITS
#define FIELD_BRANCHES (2 * FIELD_BITS)
#define FIELD_TOP BIT_ULL(FIELD_BITS - 1)
#define WORD_EXCEEDED \
	(FIELD_TOP << FIELD_CYCLES | FIELD_TOP << FIELD_INSTRUCTIONS | FIELD_TOP << FIELD_BRANCHES)

#define FIRST_BRANCH_KIND VPMU_EVENT_COND_TAKEN
#define BRANCH_KINDS (VPMU_EVENT_FAR_BRANCHES - FIRST_BRANCH_KIND + 1)
#define EVENTS (VPMU_EVENT_FAR_BRANCHES + 1)

/* The level of instrumentation, in cflags. */
#define LEVEL_USER (1u << CF_VPMU_SHIFT)
#define LEVEL_KERNEL (2u << CF_VPMU_SHIFT)
#define LEVEL_BRANCH_KINDS (4u << CF_VPMU_SHIFT)

typedef struct VPMUTarget {
	unsigned int (*place)(CPUState *cpu);
	/* Whether the vCPU would take an interrupt now. */
	bool (*interrupt_due)(CPUState *cpu);
} VPMUTarget;

typedef struct VPMUCounting {
	/* Translated code counts these down, and asks for attention below 0. */
	int32_t branches_left[PLACES][BRANCH_KINDS];

	/* The values up to which the tally has been told. */
	int32_t branches_told[PLACES][BRANCH_KINDS];
	uint64_t words_told[PLACES];
	uint64_t totals[PLACES][EVENTS];

	struct vpmu_tally *tally;
	const VPMUTarget *target;
	unsigned int places; /* that this CPU can be in */
	uint32_t least_level; /* whatever the tally needs */
	vpmu_deadline_fn *after_deadline; /* optional */
	void *after_deadline_cookie;

	unsigned int steps_left; /* instructions to run one at a time */
	bool delivering; /* no instruction may run before an interrupt that was raised */
	uint64_t lingered; /* cycles run with more instrumentation than was needed */

	bool timing; /* somebody counts reference cycles */
	bool asleep;
	unsigned int timed_place;
	int64_t ticks_told;
} VPMUCounting;

static inline uint32_t tally_place(unsigned int place)
{
	return (place & PLACE_USER ? VPMU_IN_USER : VPMU_IN_KERNEL) |
	       (place & PLACE_NESTED ? VPMU_IN_NESTED : VPMU_IN_HOST) | VPMU_IN_TASK;
}

static inline uint32_t level_for_place(unsigned int place)
{
	return place & PLACE_USER ? LEVEL_USER : LEVEL_KERNEL;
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

/* Whether the blocks that run now count. */
bool tcg_vpmu_counting_here(CPUState *cpu);

#endif
