/* SPDX-License-Identifier: MIT */
/*
 * The branch predictor. Most branches always go the same way, and take a short cut. The others are
 * looked up in tagged tables, each by a longer history of taken branches, and the longest match
 * wins. That is the scheme known as TAGE.
 */
#ifndef VPMU_TIMING_BRANCHES_H
#define VPMU_TIMING_BRANCHES_H

#include "timing/ticks.h"

#define HABITS 65536
#define LAST_TARGET_BITS 12
#define DIRECTION_TABLES 5
#define TARGET_TABLES 3
#define MAX_RETURNS 1024

/* A branch's habit is one of these two, or else says that it varies. */
enum {
	HABIT_NOT_TAKEN,
	HABIT_TAKEN
};

struct span {
	uint64_t weight; /* of the path before it, in the hash of a path that goes on to its end */
	unsigned int length;
};

struct target {
	uint32_t address; /* its low half */
	uint16_t tag;
	uint16_t confidence; /* in the table of last targets: whether there have been others */
};

struct branches {
	/* The hash of all taken branches, after each of the latest. Two give that of a span. */
	uint64_t path, paths[MAX_HISTORY];
	uint8_t latest;

	struct span direction_spans[DIRECTION_TABLES], target_spans[TARGET_TABLES];
	unsigned int direction_bits, target_bits, history;
	uint16_t *directions;
	struct target *targets;

	uint32_t return_top, return_count;
	uint64_t returns[MAX_RETURNS];
	struct target last_targets[1 << LAST_TARGET_BITS];
	uint16_t habits[HABITS];
};

/* It must start as all zeroes. */
bool branches_init(struct branches *b, const struct settings *core);
void branches_release(struct branches *b);
void branches_forget(struct branches *b);

/* Those whose names begin with "misses" say whether the guess was wrong, and learn. */
bool misses_varying_direction(struct branches *b, uint64_t pc, bool taken);
bool misses_target(struct branches *b, uint64_t pc, uint64_t target);

/* Shared libraries lie whole pages apart, so the higher bits count too. */
INLINE uint16_t *habit_of(struct branches *b, uint64_t pc)
{
	return &b->habits[(pc ^ pc >> 16) % HABITS];
}

INLINE bool misses_direction(struct branches *b, uint64_t pc, bool taken)
{
	return *habit_of(b, pc) != taken && misses_varying_direction(b, pc, taken);
}

INLINE bool target_varies(const struct branches *b, uint64_t pc)
{
	return b->last_targets[scatter(pc, LAST_TARGET_BITS)].confidence;
}

INLINE bool misses_return(struct branches *b, uint64_t target)
{
	uint64_t guess = b->returns[b->return_top];

	b->return_top = (b->return_top ? b->return_top : b->return_count) - 1;
	return guess != target;
}

/* Code calls its next instruction to learn where it is, and does not return from that. */
INLINE void note_call(struct branches *b, uint64_t next, uint64_t target)
{
	if (unlikely(target == next))
		return;
	b->return_top = b->return_top + 1 < b->return_count ? b->return_top + 1 : 0;
	b->returns[b->return_top] = next;
}

INLINE void note_taken(struct branches *b, uint64_t pc, uint64_t target)
{
	b->paths[b->latest++] = b->path;
	b->path = (b->path + pc + 8 * target) * GOLDEN;
}

#endif
