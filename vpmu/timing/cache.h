/* SPDX-License-Identifier: MIT */
/* Set-associative tables of lines, pages or branches, which evict the least recently used. */
#ifndef VPMU_TIMING_CACHE_H
#define VPMU_TIMING_CACHE_H

#include "timing/ticks.h"
#include "uarch/geometry.h"

#define HINTS 4096

/* A first level, whose hits decide the model's speed. A hint spares them the search of a set. */
struct first_level {
	size_t set_mask, ways;
	uint32_t hints[HINTS]; /* in bytes */
	struct entry {
		uint64_t key;
		ticks used;
		ticks ready; /* when its fill arrives */
		union {
			struct { /* a line of data */
				struct entry *page;
				uint64_t sealed_key; /* with that page's seal, as it was */
			};
			struct { /* a page */
				uint64_t mask; /* the bits of an address that are its key */
				uint64_t seal; /* changes when its lines need translating anew */
			};
		};
	} entries[MAX_FIRST_LEVEL_ENTRIES];
};

/* The entry that was last taken with this hint. A key that is not in it may be in another. */
INLINE struct entry *first_level_hint(struct first_level *level, uint64_t hint)
{
	return (struct entry *)((char *)level->entries + level->hints[hint % HINTS]);
}

/* Empties it. The number of sets is a power of two. */
void first_level_reset(struct first_level *level, size_t entries, size_t ways);

struct lookup {
	uint64_t key, index, hint; /* the index chooses the set */
	uint64_t stamp; /* never less than that of an earlier one */
};

/* Returns the key's entry. If there was none, it takes the place of another and is not *@found. */
struct entry *first_level_take(struct first_level *level, struct lookup lookup, bool *found);

/* An outer level keeps only a hash of each key. A set is in the order of use, the latest first. */
struct outer_level {
	uint32_t *tags;
	size_t set_mask, ways; /* no ways if there is no such level */
};

bool outer_level_init(struct outer_level *level, size_t entries, size_t ways);
void outer_level_empty(struct outer_level *level);

/* Returns whether the key was in the set that @index chooses. Afterwards it is. */
bool outer_level_touch(const struct outer_level *level, uint64_t index, uint64_t key);

#endif
