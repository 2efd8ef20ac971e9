/* SPDX-License-Identifier: MIT */
/* All that the model of a core remembers. */
#ifndef VPMU_TIMING_STATE_H
#define VPMU_TIMING_STATE_H

#include "timing/block.h"
#include "timing/branches.h"
#include "timing/memory.h"

#define EVENTS (VPMU_EVENT_MEMORY_STALLS + 1)

/* The lengths of rings, which are powers of two. */
#define RETIREMENTS 128
#define ROUND_UOPS 16 /* for each of those, and the least that a round has */
#define COMMITS 256
#define FETCHES 16 /* the groups by which prediction may lead fetching */

/* These stay far from any real count of quick micro-operations, whatever a group adds to them. */
#define UNLIMITED_BURST INT32_MAX
#define DECODED INT32_MIN

#define WHOLE_SCHEDULER 65536
#define RECENT_STORES 1024
#define STORE_WORD 4 /* bytes for each of those */
#define NO_LINE UINT64_MAX

_Static_assert(MAX_WINDOW < RETIREMENTS * ROUND_UOPS && MAX_STORE_BUFFER < COMMITS,
	       "rings are too short");

/*
 * The instructions from a line's start or a branch's target, up to the next such, are a *group*.
 * All of a group may start as soon as its first is dispatched. Groups make up *rounds*, between
 * which dispatch waits for room. A run keeps a copy of this in the host's registers.
 */
struct flow {
	ticks dispatched; /* this group's start */
	ticks retired; /* all so far, but for the slots that this group takes to retire */
	demand demand; /* of this group */
	ticks waits; /* of this round's steps in the scheduler, added up */
};

struct front_end {
	uint64_t line; /* of this group, or NO_LINE if a branch has ended it */
	int64_t quick_uops; /* so many of this group come at once; or DECODED */
	uint64_t branch; /* the taken one that led here, unless it was mispredicted; or 0 */
	ticks delivered; /* this group's start */
	ticks gap; /* the next comes no sooner after it */
	uint64_t fusing_pc; /* a conditional branch here would fuse with what came before */

	/* For the groups that are not in the op cache. */
	ticks predicted; /* none of them can have been asked for before */
	ticks deliveries[FETCHES];
	uint64_t count, last_uop;
};

/* Time that the back end has lost, and that has yet to be put down to memory or to the core. */
struct stalls {
	ticks dispatch; /* for want of room */
	ticks wrong_path; /* in waiting for mispredicted branches, while there was room */
	ticks stores; /* of the first, for want of a store buffer */
	ticks loads[LEVELS]; /* by which loads from each level held retirement up */
};

struct pipeline {
	/* First, which saves the host a register. */
	struct recent_store {
		uint32_t address; /* its low half */
		struct shape shape;
		uint16_t number; /* among all stores */
		ticks data;
	} recent_stores[RECENT_STORES + 1]; /* so that each has a next */

	struct flow flow;
	demand round; /* its groups before this one */
	uint64_t uops, loads; /* before this round */
	ticks ready[REGISTERS];
	ticks integer_units, load_units, vector_units, units[VPMU_OPS];
	ticks scheduler; /* busy until then */
	ticks committed; /* the latest store */
	ticks failed_forward; /* the latest load that had to wait for a store to commit */
	uint64_t stores;
	ticks fetch_bandwidth; /* lost */
	struct front_end front;
	struct stalls stalls;

	struct {
		uint64_t pc; /* of one that is unfinished, or 0 */
		uint64_t load_line, store_line;
	} repeat;

	ticks retirements[RETIREMENTS]; /* by micro-operation */
	ticks commits[COMMITS]; /* by store */
};

/* It holds the lines that were decoded last, which takes neither a search nor a stamp. */
struct op_cache {
	uint64_t capacity, decoded; /* in lines */
	struct decoded_line {
		uint64_t line;
		uint64_t evicted; /* when so many have been decoded */
	} lines[HINTS];
};

/* The core's settings that steps do not hold, in ticks. */
struct rates {
	ticks cycle;
	ticks intervals[VPMU_OPS];
	ticks load, vector_load; /* intervals */
	ticks translation; /* of a store's address, which takes as long as a load that hits */
	ticks forward, failed_forward, longest_forward;
	ticks line_gap, decoded_uop, redirect, mispredict;
	ticks queue; /* the lead that the front end, or dispatch, may have on the next stage */
	ticks next_burst;
	uint32_t burst;
	uint64_t window, scheduler, store_buffer;
	uint64_t scheduler_entry; /* its share of the whole, in units of 1 / WHOLE_SCHEDULER */
};

/* Enough for all the instructions that share a cycle. A power of two. */
#define SPELLS 64
#define DEBTS 3

struct blame {
	enum vpmu_explaining explaining;
	uint64_t totals[VPMU_REASONS];
	ticks debts[DEBTS];
	ticks insn_start; /* of the last that was explained */
	uint64_t count;
	struct spell {
		ticks start, end;
		uint64_t pc; /* 0 for an interrupt */
		enum vpmu_reason reason;
	} spells[SPELLS]; /* the latest */
};

struct vpmu_timing {
	struct pipeline pipeline;
	struct rates rates;
	struct vpmu_branch **recorded; /* optional */
	unsigned int account;
	uint64_t *counts; /* its row of the totals */

	/* By event. Those of time and of slots are in ticks. */
	uint64_t totals[VPMU_ACCOUNTS][EVENTS];
	struct {
		ticks time;
		uint64_t uops, loads, stores;
	} counted; /* as far as the totals have the pipeline's */

	const struct step *resume; /* in an unfinished frame; or NULL */
	unsigned int resume_insn;
	struct vpmu_accesses accesses;

	struct settings core;
	unsigned int slots;
	struct outer_level taken_branches;
	struct op_cache op_cache;
	struct memory memory;
	struct branches branches; /* far from what another thread uses meanwhile */
	struct blame blame;
};

#endif
