/* SPDX-License-Identifier: MIT */
/* All that the model of a core remembers. */
#ifndef VPMU_TIMING_STATE_H
#define VPMU_TIMING_STATE_H

#include "timing/block.h"
#include "timing/branches.h"
#include "timing/memory.h"

#define EVENTS (VPMU_EVENT_MEMORY_STALLS + 1)

/* The lengths of rings, which are powers of two. */
#define RETIREMENTS 256
#define RETIRED_UOPS 8 /* for each of those */
#define COMMITS 256
#define FETCHES 16 /* the groups by which prediction may lead fetching */

#define RECENT_STORES 1024
#define NO_LINE UINT64_MAX

_Static_assert(MAX_WINDOW < RETIREMENTS * RETIRED_UOPS && MAX_STORE_BUFFER < COMMITS,
	       "rings are too short");

/*
 * The instructions from a line's start or a branch's target, up to the next such, are a *group*.
 * All of a group may start as soon as its first is dispatched. A run keeps a copy of this in the
 * host's registers.
 */
struct flow {
	ticks dispatched; /* this group's start */
	ticks retired; /* all so far */
	uint64_t uops; /* of this group */
};

struct front_end {
	uint64_t line; /* of this group, or NO_LINE if a branch has ended it */
	uint64_t branch; /* the taken one that led here, unless it was mispredicted; or 0 */
	ticks delivered; /* this group's start */
	ticks gap, uop_time; /* the next comes after both of these, the second for each uop */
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
	struct flow flow;
	uint64_t uops; /* before this group */
	ticks ready[REGISTERS];
	ticks integer_units, load_units, vector_units, units[VPMU_OPS];
	ticks committed; /* the latest store */
	uint64_t loads, stores;
	ticks fetch_bandwidth; /* lost */
	struct front_end front;
	struct stalls stalls;

	struct {
		uint64_t pc; /* of one that is unfinished, or 0 */
		uint64_t load_line, store_line;
	} repeat;

	ticks retirements[RETIREMENTS]; /* by micro-operation */
	ticks commits[COMMITS]; /* by store */
	struct recent_store {
		uint32_t address; /* its low half */
		struct shape shape;
		ticks data;
	} recent_stores[RECENT_STORES];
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
	ticks forward, failed_forward;
	ticks line_gap, decoded_uop, redirect, mispredict;
	ticks queue; /* the lead that the front end, or dispatch, may have on the next stage */
	uint64_t window, store_buffer;
};

struct vpmu_timing {
	struct rates rates;
	struct vpmu_branch **recorded; /* optional */
	unsigned int account;
	uint64_t *counts; /* its row of the totals */
	struct pipeline pipeline;

	/* By event. Those of time and of slots are in ticks. */
	uint64_t totals[VPMU_ACCOUNTS][EVENTS];
	struct {
		ticks time;
		uint64_t uops, stores;
	} counted; /* as far as the totals have the pipeline's */

	const struct step *resume; /* in an unfinished frame; or NULL */
	unsigned int resume_insn;
	struct vpmu_accesses accesses;

	struct settings core;
	unsigned int slots;
	struct outer_level taken_branches;
	struct op_cache op_cache;
	struct memory memory;
	struct branches branches; /* at the end, far from what another thread uses meanwhile */
};

#endif
