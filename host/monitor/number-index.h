/* SPDX-License-Identifier: MIT */
/* A hash table of the numbers of an array's items, from 1 up. Its user compares the items. */
#ifndef MONITOR_NUMBER_INDEX_H
#define MONITOR_NUMBER_INDEX_H

#include <stdbool.h>
#include <stdint.h>

struct number_index {
	struct number_slot {
		uint32_t hash, number; /* 0 if it is free */
	} * slots;
	uint32_t mask, count;
};

/* Before a search: makes room for one more. Returns false for lack of memory. */
bool number_index_reserve(struct number_index *index);
/* Empties it, and releases its memory. */
void number_index_clear(struct number_index *index);

/* The first slot after @slot, or for NULL the very first, that is free or has this hash. */
static inline struct number_slot *number_index_next(const struct number_index *index, uint32_t hash,
						    const struct number_slot *slot)
{
	uint32_t at = slot ? (uint32_t)(slot - index->slots) + 1 : hash;

	while (index->slots[at & index->mask].number && index->slots[at & index->mask].hash != hash)
		at++;
	return &index->slots[at & index->mask];
}

/* Fills a free slot with the next number, and returns that. */
static inline uint32_t number_index_add(struct number_index *index, struct number_slot *slot,
					uint32_t hash)
{
	*slot = (struct number_slot){ hash, ++index->count };
	return slot->number;
}

#endif
