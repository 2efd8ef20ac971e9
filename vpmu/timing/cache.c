// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "timing/cache.h"

#define NO_KEY UINT64_MAX

void first_level_reset(struct first_level *level, size_t entries, size_t ways)
{
	level->set_mask = entries / ways - 1;
	level->ways = ways;
	for (size_t i = 0; i < HINTS; i++)
		level->hints[i] = level->entries;
	for (size_t i = 0; i < entries; i++)
		level->entries[i] = (struct entry){ .key = NO_KEY };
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

void outer_level_crowd(const struct outer_level *level, uint64_t index, size_t keys)
{
	uint32_t *set = &level->tags[(index & level->set_mask) * level->ways];

	keys = earlier(keys, level->ways);
	memmove(set + keys, set, (level->ways - keys) * sizeof(*set));
	memset(set, 0, keys * sizeof(*set));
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
