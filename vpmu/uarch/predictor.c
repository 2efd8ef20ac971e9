// SPDX-License-Identifier: MIT
/*
 * Directions come from a tournament between two tables of two-bit counters, one chosen by address
 * and one by address and history. Indirect targets come from the path that led to the branch, or
 * else are its last target. Returns come from a ring.
 */
#include <stdlib.h>
#include <string.h>

#include "core/util.h"
#include "uarch/predictor.h"

#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)
/* A path is this many bits of each of the last three indirect targets, and some history. */
#define PATH_STEP 8
#define PATH_MASK LOW_BITS(3 * PATH_STEP)
#define PATH_HISTORY_MASK LOW_BITS(8)

/* Counters say yes from 2 up. */
struct by_address {
	uint8_t taken;
	uint8_t trusts_history;
};

struct target {
	uint64_t key;
	uint64_t address;
};

struct predictor {
	struct by_address *by_address;
	uint8_t *by_history;
	struct target *targets;
	uint64_t *returns;
	uint32_t direction_count, target_count, return_count;
	uint64_t history_mask;

	uint64_t history, path;
	uint32_t return_top;
};

struct predictor *predictor_new(const struct vpmu_geometry *geometry)
{
	struct predictor *p = calloc(1, sizeof(*p));

	if (!p)
		return NULL;
	p->direction_count = geometry_entries(geometry, VPMU_PART_DIRECTIONS);
	p->target_count = geometry_entries(geometry, VPMU_PART_TARGETS);
	p->return_count = geometry_entries(geometry, VPMU_PART_RETURNS);
	p->history_mask = LOW_BITS(geometry_entries(geometry, VPMU_PART_HISTORY));
	p->by_address = calloc(p->direction_count, sizeof(*p->by_address));
	p->by_history = calloc(p->direction_count, sizeof(*p->by_history));
	p->targets = calloc(p->target_count, sizeof(*p->targets));
	p->returns = calloc(p->return_count, sizeof(*p->returns));
	if (!p->by_address || !p->by_history || !p->targets || !p->returns) {
		predictor_free(p);
		return NULL;
	}
	predictor_chill(p);
	return p;
}

void predictor_free(struct predictor *p)
{
	if (!p)
		return;
	free(p->by_address);
	free(p->by_history);
	free(p->targets);
	free(p->returns);
	free(p);
}

void predictor_chill(struct predictor *p)
{
	memset(p->by_address, 1, p->direction_count * sizeof(*p->by_address));
	memset(p->by_history, 1, p->direction_count);
	memset(p->targets, 0, p->target_count * sizeof(*p->targets));
	memset(p->returns, 0, p->return_count * sizeof(*p->returns));
	p->history = p->path = p->return_top = 0;
}

/* @count is a power of two. */
static inline size_t hash(uint64_t key, uint32_t count)
{
	return key * GOLDEN >> (64 - __builtin_ctz(count));
}

/* By a counter's value, and by whether it is to fall, rise or stay. */
static const uint8_t stepped[3][4] = { { 0, 0, 1, 2 }, { 1, 2, 3, 3 }, { 0, 1, 2, 3 } };

/* Free of branches: the host could predict them no better than the model can the guest's. */
static inline bool misses_direction(struct predictor *p, uint64_t from, unsigned int taken)
{
	struct by_address *own = &p->by_address[hash(from, p->direction_count)];
	uint8_t *shared = &p->by_history[hash(from * GOLDEN + p->history, p->direction_count)];
	unsigned int own_count = own->taken, shared_count = *shared, trust = own->trusts_history;
	unsigned int own_wrong = own_count >> 1 ^ taken, shared_wrong = shared_count >> 1 ^ taken;
	unsigned int differ = own_wrong ^ shared_wrong;

	own->trusts_history = stepped[2 - differ - (differ & shared_wrong)][trust];
	own->taken = stepped[taken][own_count];
	*shared = stepped[taken][shared_count];
	p->history = (p->history << 1 | taken) & p->history_mask;
	return own_wrong ^ (differ & trust >> 1);
}

static bool misses_target(struct predictor *p, const struct vpmu_branch *branch)
{
	uint64_t key = branch->from * GOLDEN + (p->path << 8 | (p->history & PATH_HISTORY_MASK));
	struct target *by_path = &p->targets[hash(key, p->target_count)];
	struct target *last = &p->targets[hash(branch->from, p->target_count)];
	uint64_t guess = by_path->key == key ? by_path->address : last->address;
	bool missed = guess != branch->to;

	*last = (struct target){ branch->from, branch->to };
	if (missed)
		*by_path = (struct target){ key, branch->to };
	p->path = (p->path << PATH_STEP | hash(branch->to, 1 << PATH_STEP)) & PATH_MASK;
	return missed;
}

/* Code calls its next instruction to learn where it is, and does not return from that. */
static void push_return(struct predictor *p, const struct vpmu_branch *branch)
{
	uint64_t next = branch->from + branch->length;

	if (branch->to == next)
		return;
	p->return_top = p->return_top + 1 < p->return_count ? p->return_top + 1 : 0;
	p->returns[p->return_top] = next;
}

static bool misses_return(struct predictor *p, const struct vpmu_branch *branch)
{
	uint64_t guess = p->returns[p->return_top];

	p->return_top = (p->return_top ? p->return_top : p->return_count) - 1;
	return guess != branch->to;
}

/* Direct targets are always known, and far branches are not predicted. */
static inline bool misses_destination(struct predictor *p, const struct vpmu_branch *branch,
				      unsigned int kind)
{
	if (kind == VPMU_EVENT_RETURNS)
		return misses_return(p, branch);
	if (kind == VPMU_EVENT_DIRECT_CALLS || kind == VPMU_EVENT_INDIRECT_CALLS)
		push_return(p, branch);
	return (kind == VPMU_EVENT_INDIRECT_JUMPS || kind == VPMU_EVENT_INDIRECT_CALLS) &&
	       misses_target(p, branch);
}

void predictor_run(struct predictor *predictor, struct vpmu_branch *branches, size_t count,
		   uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	static const uint8_t miss_events[VPMU_EVENT_FAR_BRANCHES + 1] = {
		[VPMU_EVENT_COND_TAKEN] = VPMU_EVENT_COND_TAKEN_MISSES,
		[VPMU_EVENT_COND_NOT_TAKEN] = VPMU_EVENT_COND_NOT_TAKEN_MISSES,
		[VPMU_EVENT_INDIRECT_JUMPS] = VPMU_EVENT_INDIRECT_JUMP_MISSES,
		[VPMU_EVENT_INDIRECT_CALLS] = VPMU_EVENT_INDIRECT_CALL_MISSES,
		[VPMU_EVENT_RETURNS] = VPMU_EVENT_RETURN_MISSES,
	};
	/* A copy stays in registers, whereas a store of a byte might change the original. */
	struct predictor p = *predictor;

	for (struct vpmu_branch *branch = branches; branch < branches + count; branch++) {
		unsigned int kind = branch->kind;
		bool missed;

		if (kind <= VPMU_EVENT_COND_NOT_TAKEN) {
			missed = misses_direction(&p, branch->from, kind == VPMU_EVENT_COND_TAKEN);
			if (branch->when_taken && kind == VPMU_EVENT_COND_TAKEN)
				missed |= misses_destination(&p, branch, branch->when_taken);
		} else {
			missed = misses_destination(&p, branch, kind);
		}
		branch->mispredicted = missed;
		counts[branch->account][miss_events[kind]] += missed;
	}
	*predictor = p;
}
