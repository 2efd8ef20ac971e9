// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "timing/cache.h"

#define NO_KEY UINT64_MAX

void first_level_reset(struct first_level *level, size_t entries, size_t ways)
{
	level->set_mask = entries / ways - 1;
	level->ways = ways;
	memset(level->hints, 0, sizeof(level->hints));
	for (size_t i = 0; i < entries; i++)
		level->entries[i] = (struct entry){ .key = NO_KEY };
}

struct entry *first_level_take(struct first_level *level, struct lookup lookup, bool *found)
{
	size_t ways = level->ways, first = (lookup.index & level->set_mask) * ways, way;
	struct entry *set = &level->entries[first];
	uint64_t oldest = UINT64_MAX;

	/* With its way in a stamp's low bits, the least is found without a branch. */
#pragma GCC unroll 4
	for (way = 0; way < ways; way++) {
		if (unlikely(set[way].key == lookup.key))
			break;
		oldest = earlier(oldest, set[way].used * MAX_WAYS + way);
	}
	*found = way < ways;
	if (!*found)
		way = oldest % MAX_WAYS;
	set[way].key = lookup.key;
	set[way].used = lookup.stamp;
	level->hints[lookup.hint % HINTS] = (uint32_t)((first + way) * sizeof(*set));
	return &set[way];
}

bool outer_level_init(struct outer_level *level, size_t entries, size_t ways)
{
	*level = (struct outer_level){ 0 };
	if (entries)
		*level = (struct outer_level){ calloc(entries, sizeof(*level->tags)),
					       entries / ways - 1, ways };
	return level->tags || !entries;
}

void outer_level_empty(struct outer_level *level)
{
	if (level->tags)
		memset(level->tags, 0, (level->set_mask + 1) * level->ways * sizeof(*level->tags));
}

bool outer_level_touch(const struct outer_level *level, uint64_t index, uint64_t key)
{
	size_t ways = level->ways, first = (index & level->set_mask) * ways;
	uint32_t tag = (uint32_t)scatter(key, 32) | 1, moving = tag;

	for (size_t i = first; i < first + ways; i++) {
		uint32_t was = level->tags[i];

		level->tags[i] = moving;
		if (was == tag)
			return true;
		moving = was;
	}
	return false;
}
