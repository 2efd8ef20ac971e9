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

/*
 * Counters say yes from 2 up. A branch's own entry has two: whether it is taken, and above that
 * whether to trust the counter that its history chooses.
 */
#define COUNTER_BITS 2
#define COUNTER_MASK 3
#define WEAKLY_NO 1
#define STEPS (1 << (3 * COUNTER_BITS + 1))

/* What an outcome makes of the three counters, for each of their values. */
struct step {
	uint8_t own, shared;
	uint16_t missed;
};

struct target {
	uint64_t key;
	uint64_t address;
};

struct predictor {
	struct step *steps;
	uint8_t *by_address;
	uint8_t *by_history;
	struct target *targets;
	uint64_t *returns;
	uint32_t direction_count, target_count, return_count;
	uint64_t history_mask;

	uint64_t history, path;
	uint32_t return_top;
};

static unsigned int moved(unsigned int counter, bool up)
{
	return up ? counter + (counter < COUNTER_MASK) : counter - (counter > 0);
}

static inline size_t step_index(size_t own, size_t shared, size_t taken)
{
	return (own * 4 + shared) * 2 + taken;
}

static void fill_steps(struct step *steps)
{
	for (unsigned int i = 0; i < STEPS; i++) {
		unsigned int trust = i >> 5, own = i >> 3 & 3, shared = i >> 1 & 3, taken = i & 1;
		bool own_wrong = own >> 1 != taken, shared_wrong = shared >> 1 != taken;
		unsigned int new_trust =
			own_wrong == shared_wrong ? trust : moved(trust, own_wrong);

		steps[step_index(trust << COUNTER_BITS | own, shared, taken)] = (struct step){
			.own = (uint8_t)(new_trust << COUNTER_BITS | moved(own, taken)),
			.shared = (uint8_t)moved(shared, taken),
			.missed = trust >> 1 ? shared_wrong : own_wrong,
		};
	}
}

struct predictor *predictor_new(const struct vpmu_geometry *geometry)
{
	struct predictor *p = calloc(1, sizeof(*p));

	if (!p)
		return NULL;
	p->direction_count = geometry_entries(geometry, VPMU_PART_DIRECTIONS);
	p->target_count = geometry_entries(geometry, VPMU_PART_TARGETS);
	p->return_count = geometry_entries(geometry, VPMU_PART_RETURNS);
	p->history_mask = LOW_BITS(geometry_entries(geometry, VPMU_PART_HISTORY));
	p->steps = calloc(STEPS, sizeof(*p->steps));
	p->by_address = calloc(p->direction_count, sizeof(*p->by_address));
	p->by_history = calloc(p->direction_count, sizeof(*p->by_history));
	p->targets = calloc(p->target_count, sizeof(*p->targets));
	p->returns = calloc(p->return_count, sizeof(*p->returns));
	if (!p->steps || !p->by_address || !p->by_history || !p->targets || !p->returns) {
		predictor_free(p);
		return NULL;
	}
	fill_steps(p->steps);
	predictor_flush(p);
	return p;
}

void predictor_free(struct predictor *p)
{
	if (!p)
		return;
	free(p->steps);
	free(p->by_address);
	free(p->by_history);
	free(p->targets);
	free(p->returns);
	free(p);
}

void predictor_flush(struct predictor *p)
{
	memset(p->by_address, WEAKLY_NO << COUNTER_BITS | WEAKLY_NO, p->direction_count);
	memset(p->by_history, WEAKLY_NO, p->direction_count);
	memset(p->targets, 0, p->target_count * sizeof(*p->targets));
	memset(p->returns, 0, p->return_count * sizeof(*p->returns));
	p->history = p->path = p->return_top = 0;
}

/* @count is a power of two. */
static inline size_t hash(uint64_t key, uint32_t count)
{
	return key * GOLDEN >> (64 - __builtin_ctz(count));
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
				      size_t kind)
{
	if (kind == VPMU_EVENT_RETURNS)
		return misses_return(p, branch);
	if (kind == VPMU_EVENT_DIRECT_CALLS || kind == VPMU_EVENT_INDIRECT_CALLS)
		push_return(p, branch);
	return (kind == VPMU_EVENT_INDIRECT_JUMPS || kind == VPMU_EVENT_INDIRECT_CALLS) &&
	       misses_target(p, branch);
}

static void count_miss(struct vpmu_branch *branch, uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	static const uint8_t miss_events[VPMU_EVENT_FAR_BRANCHES + 1] = {
		[VPMU_EVENT_COND_TAKEN] = VPMU_EVENT_COND_TAKEN_MISSES,
		[VPMU_EVENT_COND_NOT_TAKEN] = VPMU_EVENT_COND_NOT_TAKEN_MISSES,
		[VPMU_EVENT_INDIRECT_JUMPS] = VPMU_EVENT_INDIRECT_JUMP_MISSES,
		[VPMU_EVENT_INDIRECT_CALLS] = VPMU_EVENT_INDIRECT_CALL_MISSES,
		[VPMU_EVENT_RETURNS] = VPMU_EVENT_RETURN_MISSES,
	};

	branch->mispredicted = true;
	counts[branch->account][miss_events[branch->kind]]++;
}

void predictor_run(struct predictor *p, struct vpmu_branch *branches, size_t count,
		   uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	/* Copies stay in registers, whereas any store of a byte might change the originals. */
	uint8_t *by_address = p->by_address, *by_history = p->by_history;
	uint64_t history = p->history, history_mask = p->history_mask;
	uint64_t mask = p->direction_count - 1;
	const struct step *steps = p->steps;

	for (struct vpmu_branch *branch = branches; branch != branches + count; branch++) {
		size_t kind = branch->kind;
		bool missed = false;

		if (__builtin_expect(kind <= VPMU_EVENT_COND_NOT_TAKEN, 1)) {
			size_t taken = VPMU_EVENT_COND_NOT_TAKEN - kind;
			uint8_t *own = &by_address[branch->from & mask];
			uint8_t *shared =
				&by_history[(branch->from ^ history * GOLDEN >> 44) & mask];
			struct step step = steps[step_index(*own, *shared, taken)];

			*own = step.own;
			*shared = step.shared;
			history = (history * 2 + taken) & history_mask;
			if (__builtin_expect(!(step.missed | branch->when_taken), 1))
				continue;
			missed = step.missed;
			kind = branch->when_taken * taken;
		}
		if (kind > VPMU_EVENT_DIRECT_JUMPS) {
			p->history = history;
			missed |= misses_destination(p, branch, kind);
		}
		if (missed)
			count_miss(branch, counts);
	}
	p->history = history;
}
