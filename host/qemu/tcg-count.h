/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counting under TCG, for any target. Documentation/contributing/internals.md explains the scheme.
 *
 * Each place has two words in CPUState that pack three running counts each. A field starts out as
 * far below its top bit as its budget allows, so one test finds any that has been exceeded.
 */
#ifndef VPMU_TCG_COUNT_H
#define VPMU_TCG_COUNT_H

#include <vpmu/cost.h>
#include <vpmu/monitor.h>
#include <vpmu/tally.h>
#include <vpmu/uarch.h>

#include "tcg-hooks.h"

/* A place's number is made of these bits. */
#define PLACE_USER 1
#define PLACE_NESTED 2
#define PLACES 4
/* Added to a place's number, for that place on the core's other threads. */
#define PLACE_SIBLING PLACES
#define SIBLING_PLACES PLACE_NESTED /* the CPUs that count for a whole core do not nest */

/* Most blocks charge only the first. */
enum {
	WORD_MAIN,
	WORD_MEMORY,
	WORDS
};

#define FIELD_BITS 21
#define FIELD_CYCLES 0
#define FIELD_INSTRUCTIONS FIELD_BITS
#define FIELD_BRANCHES (2 * FIELD_BITS)
#define FIELD_LOADS 0
#define FIELD_STORES FIELD_BITS
/* The most entries that may have been logged. At the top, it can be set anew at any time. */
#define FIELD_LOGGED (2 * FIELD_BITS)
#define FIELD_TOP BIT_ULL(FIELD_BITS - 1)
#define WORD_EXCEEDED \
	(FIELD_TOP << FIELD_CYCLES | FIELD_TOP << FIELD_INSTRUCTIONS | FIELD_TOP << FIELD_BRANCHES)

/*
 * An instruction's unwind data has one word for its refund to both. The loads and stores go into
 * the upper halves of the fields for instructions and branches, which a block cannot fill.
 */
#define MEMORY_REFUND_BITS 10
#define MEMORY_REFUND_SHIFT (FIELD_BITS + MEMORY_REFUND_BITS)
#define MEMORY_REFUND_MASK                                  \
	(MAKE_64BIT_MASK(FIELD_LOADS, MEMORY_REFUND_BITS) | \
	 MAKE_64BIT_MASK(FIELD_STORES, MEMORY_REFUND_BITS))

static inline uint64_t refund_to(unsigned int word, uint64_t refund)
{
	return word == WORD_MAIN ? refund & ~(MEMORY_REFUND_MASK << MEMORY_REFUND_SHIFT) :
				   refund >> MEMORY_REFUND_SHIFT & MEMORY_REFUND_MASK;
}

#define FIRST_MODELLED_EVENT VPMU_EVENT_COND_TAKEN_MISSES
#define MODELLED_COUNT (VPMU_EVENT_STORE_TLB_WALKS + 1 - FIRST_MODELLED_EVENT)
#define EVENTS (VPMU_EVENT_EXTRA_STORES + 1)

/*
 * An event with neither a field nor a model is counted after its instruction, which ends its block.
 * Such events have cells, which skip the models' numbers.
 */
#define FIRST_LATE_EVENT VPMU_EVENT_COND_TAKEN
#define LATE_EVENTS (EVENTS - MODELLED_COUNT - FIRST_LATE_EVENT)

static inline int late_cell(int event)
{
	return event - FIRST_LATE_EVENT - (event < FIRST_MODELLED_EVENT ? 0 : MODELLED_COUNT);
}

static inline enum vpmu_event late_event(int cell)
{
	int event = FIRST_LATE_EVENT + cell;

	return event + (event < FIRST_MODELLED_EVENT ? 0 : MODELLED_COUNT);
}

/* The level of instrumentation, in cflags. */
#define LEVEL_BIT(n) (1u << (CF_VPMU_SHIFT + (n)))
#define LEVEL_USER LEVEL_BIT(0)
#define LEVEL_KERNEL LEVEL_BIT(1)
#define LEVEL_BRANCH_KINDS LEVEL_BIT(2)
#define LEVEL_MEMORY LEVEL_BIT(3)
#define LEVEL_FLOAT LEVEL_BIT(4)
#define LEVEL_CACHES LEVEL_BIT(5) /* references are logged */
#define LEVEL_PREDICTOR LEVEL_BIT(6) /* and branches */
#define LEVEL_WATCH LEVEL_BIT(7) /* the models look at the logs after each instruction */
#define LEVEL_PRECISE LEVEL_BIT(8) /* running_ip is kept */
#define LEVEL_BITS 9
#define LEVEL_LATE (LEVEL_BRANCH_KINDS | LEVEL_MEMORY | LEVEL_FLOAT)
#define LEVEL_MODELS (LEVEL_CACHES | LEVEL_PREDICTOR)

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
	uint64_t words_told[PLACES][WORDS];
	uint64_t totals[PLACES + SIBLING_PLACES][EVENTS];

	struct vpmu_tally *tally;
	const VPMUTarget *target;
	unsigned int places; /* that this CPU can be in */
	uint32_t least_level; /* whatever the tally needs */
	vpmu_deadline_fn *after_deadline; /* optional */
	void *after_deadline_cookie;

	/* The first two are NULL until a model is first needed. */
	struct vpmu_uarch *uarch;
	struct VPMULogs *logs;
	struct vpmu_geometry geometry;
	bool miss_penalties;
	uint64_t space;

	/* For a PMU that records branches or instructions. Replan after a change. */
	uint32_t recording_level; /* in all places */
	uint64_t running_ip; /* of the instruction that started last */
	const struct vpmu_reference *running_references; /* where its entries in the log begin */
	/* Optional. Gets each logged branch before any deadline passes that came after it. */
	void (*on_branches)(void *cookie, const struct vpmu_branch *branches, size_t count);
	void *on_branches_cookie;

	/* Of a block that did not fit its budget, in instructions. All 0 if there is none. */
	struct VPMUPieces {
		unsigned int total, done;
		unsigned int running; /* the piece that was last let run */
		unsigned int most; /* for the next */
	} pieces;
	bool delivering; /* no instruction may run before an interrupt that was raised */
	uint64_t cycles_since_plan;
	uint32_t last_needed;
	uint64_t lingered[LEVEL_BITS]; /* the cycles for which each was not needed */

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
	uint64_t kinds = VPMU_EVENT_RANGE(VPMU_EVENT_COND_TAKEN, VPMU_EVENT_FAR_BRANCHES);
	uint64_t memory = VPMU_EVENT_RANGE(VPMU_EVENT_LOADS, VPMU_EVENT_STORES) | VPMU_EXTRA_EVENTS;
	uint64_t floating = VPMU_EVENT_RANGE(VPMU_EVENT_FP_SCALAR_DOUBLE, VPMU_EVENT_FLOPS);

	return (events ? level_for_place(place) : 0) | (events & kinds ? LEVEL_BRANCH_KINDS : 0) |
	       (events & memory ? LEVEL_MEMORY : 0) | (events & floating ? LEVEL_FLOAT : 0) |
	       (events & VPMU_CACHE_EVENTS ? LEVEL_CACHES : 0) |
	       (events & VPMU_PREDICTOR_EVENTS ? LEVEL_PREDICTOR : 0);
}

static inline uint64_t budget_allows(const struct vpmu_budget *budget, enum vpmu_event event,
				     uint64_t most)
{
	return budget->wanted & VPMU_EVENT_BIT(event) ? MIN(budget->allowed[event], most) : most;
}

static inline void budget_restrict(struct vpmu_budget *budget, enum vpmu_event event, uint64_t most)
{
	budget->allowed[event] = budget_allows(budget, event, most);
	budget->wanted |= VPMU_EVENT_BIT(event);
}

/* What an instruction adds to its place's main word when it retires. */
static inline uint64_t charge_for(const struct vpmu_cost *cost)
{
	uint64_t branches = cost->flow == VPMU_FLOW_BRANCH || cost->flow == VPMU_FLOW_CONDITIONAL;

	return (uint64_t)cost->cycles << FIELD_CYCLES | BIT_ULL(FIELD_INSTRUCTIONS) |
	       branches << FIELD_BRANCHES;
}

/* Sets up and releases cpu->vpmu. */
void tcg_vpmu_init(CPUState *cpu, const VPMUTarget *target, bool can_nest);
void tcg_vpmu_destroy(CPUState *cpu);

/* Shapes the models as those of the PMU's CPU, with any @changes. */
bool tcg_vpmu_shape_models(CPUState *cpu, const struct vpmu_model *model, const char *changes,
			   bool miss_penalties, Error **errp);

/* A branch that no block logs, such as an interrupt. Does nothing unless blocks log theirs. */
void tcg_vpmu_log_branch(CPUState *cpu, const struct vpmu_branch *branch);

/* Adds to @counts the events in a place that the tally has yet to be told of. */
void tcg_vpmu_untold(const CPUState *cpu, unsigned int place, uint64_t unretired,
		     uint64_t counts[EVENTS]);
void tcg_vpmu_tell(VPMUCounting *c, unsigned int place, enum vpmu_event event, uint64_t count);

/* Syncs, and sets the level and the budgets. Not from within a block, which must keep both. */
void tcg_vpmu_plan(CPUState *cpu);

/* Records what the instruction in translation is. */
void tcg_vpmu_note_insn(VPMUBlock *block, vaddr pc, size_t length, const struct vpmu_cost *cost);
/* After that, with LEVEL_MEMORY, for one that reads several operands. */
void tcg_vpmu_note_extra_loads(VPMUBlock *block, unsigned int count);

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
