/* SPDX-License-Identifier: MIT */
/* Set-associative tables of lines, pages or branches, which evict the least recently used. */
#ifndef VPMU_TIMING_CACHE_H
#define VPMU_TIMING_CACHE_H

#include "timing/ticks.h"
#include "uarch/geometry.h"

#define HINTS 4096

struct entry {
	uint64_t key;
	ticks used;
	ticks ready; /* when its fill arrives */
	union {
		struct { /* a line */
			struct entry *page;
			uint64_t sealed_key; /* with that page's seal, as it was */
		};
		struct { /* a page */
			uint64_t mask; /* the bits of an address that are its key */
			uint64_t seal; /* changes when its lines need translating anew */
		};
	};
};

/* A first level, whose hits decide the model's speed. A hint spares them the search of a set. */
struct first_level {
	size_t set_mask, ways;
	struct entry *hints[HINTS];
	struct entry entries[MAX_FIRST_LEVEL_ENTRIES];
};

/* The entry that was last taken with this hint. A key that is not in it may be in another. */
INLINE struct entry **first_level_hint(struct first_level *level, uint64_t hint)
{
	return &level->hints[hint % HINTS];
}

/* Empties it. The number of sets is a power of two. */
void first_level_reset(struct first_level *level, size_t entries, size_t ways);

INLINE struct entry *search_set(struct entry *set, size_t ways, uint64_t key)
{
	struct entry *oldest = set;
	ticks least = UINT64_MAX;

#pragma GCC unroll 12
	for (struct entry *entry = set; entry < set + ways; entry++) {
		if (unlikely(entry->key == key))
			return entry;
		oldest = entry->used < least ? entry : oldest;
		least = earlier(entry->used, least);
	}
	return oldest;
}

/* Returns the key's entry in the set that @index chooses, or else the one to put it in. */
INLINE struct entry *first_level_search(struct first_level *level, uint64_t index, uint64_t key)
{
	struct entry *set = &level->entries[(index & level->set_mask) * level->ways];

	/* The usual caches get loops with constants. */
	if (level->ways == 8)
		return search_set(set, 8, key);
	return level->ways == 12 ? search_set(set, 12, key) : search_set(set, level->ways, key);
}

/* An outer level keeps only a hash of each key. A set is in the order of use, the latest first. */
struct outer_level {
	uint32_t *tags;
	size_t set_mask, ways; /* no ways if there is no such level */
};

bool outer_level_init(struct outer_level *level, size_t entries, size_t ways);
void outer_level_empty(struct outer_level *level);

/* Puts that many keys, which nobody will ask for, into the set that @index chooses. */
void outer_level_crowd(const struct outer_level *level, uint64_t index, size_t keys);

/* Returns whether the key was in the set that @index chooses. Afterwards it is. */
bool outer_level_touch(const struct outer_level *level, uint64_t index, uint64_t key);

#endif
