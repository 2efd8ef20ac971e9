/* SPDX-License-Identifier: MIT */
/* Gives each pair of numbers a number of its own, from 1 in order of first use, and some sums. */
#ifndef PROFILE_VIEWS_PAIRS_H
#define PROFILE_VIEWS_PAIRS_H

#include <glib.h>
#include <stdint.h>

struct pair {
	uint32_t first, second;
};

struct pairs {
	uint32_t count; /* with number 0, which is no pair's, but has sums too */
	unsigned int width; /* of each row of those */
	struct pair *list;
	uint64_t *sums;
	uint32_t *slots; /* twice as many as there is room for pairs */
	uint32_t room;
};

void pairs_init(struct pairs *pairs, unsigned int width);
void pairs_clear(struct pairs *pairs);

/* A new pair moves the lists, and has sums of 0. */
uint32_t pairs_number(struct pairs *pairs, uint32_t first, uint32_t second);
void pairs_prefetch(const struct pairs *pairs, uint32_t first, uint32_t second);

static inline uint64_t *pairs_sums(const struct pairs *pairs, uint32_t number)
{
	return pairs->sums + (size_t)number * pairs->width;
}

static inline void add_sums(uint64_t *sums, const uint64_t *amounts, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		sums[i] += amounts[i];
}

#endif
