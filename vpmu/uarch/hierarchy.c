// SPDX-License-Identifier: MIT
/*
 * Set-associative levels that evict the least recently used entry.
 *
 * Nearly all references hit the first level, and their cost decides the guest's speed. So such a
 * hit searches no set and reorders none: a table of hints says which slot to check, and the slot
 * gets a time stamp. A wrong hint only costs a search.
 */
#include <stdlib.h>

#include "core/util.h"
#include "uarch/hierarchy.h"

#define HINTS 2048
#define USER_ADDRESS_BITS 47
/* A key is an address shifted down, with a space's number in bits that the address leaves 0. */
#define EMPTY UINT64_MAX

struct slot {
	/* Its space is XORed with the current one, which a hit therefore need not look at. */
	uint64_t key;
	uint64_t used;
};

struct first_level {
	struct slot *hints[HINTS];
	struct slot *slots;
	uint32_t set_mask, ways;
};

/* Each set is in the order of use, the latest first. */
struct outer_level {
	uint64_t *keys;
	uint32_t set_mask, ways; /* no ways if there is no such level */
};

struct hierarchy {
	struct first_level first[2];
	struct first_level *first_for[VPMU_USES];
	struct outer_level outer[OUTER_LEVELS];
	const struct hierarchy_plan *plan;
	unsigned int shift;
	uint64_t upper_half; /* the bit that an address's top one becomes */
	uint64_t space;
	uint64_t clock;
};

struct hierarchy *hierarchy_new(const struct hierarchy_plan *plan,
				const struct vpmu_geometry *geometry)
{
	struct hierarchy *h = calloc(1, sizeof(*h));
	bool whole = true;

	if (!h)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(h->first); i++) {
		uint32_t entries = geometry_entries(geometry, plan->first[i]);
		struct first_level *level = &h->first[i];

		level->ways = geometry->parts[plan->first[i]].ways;
		level->set_mask = entries / level->ways - 1;
		level->slots = calloc(entries, sizeof(*level->slots));
		whole = whole && level->slots;
	}
	for (size_t i = 0; i < plan->outer_count; i++) {
		uint32_t entries = geometry_entries(geometry, plan->outer[i]);
		uint32_t ways = geometry->parts[plan->outer[i]].ways;

		if (!entries)
			continue;
		h->outer[i] = (struct outer_level){ calloc(entries, sizeof(uint64_t)),
						    entries / ways - 1, ways };
		whole = whole && h->outer[i].keys;
	}
	if (!whole) {
		hierarchy_free(h);
		return NULL;
	}
	for (int use = 0; use < VPMU_USES; use++)
		h->first_for[use] = &h->first[use != VPMU_USE_FETCH];
	h->plan = plan;
	h->shift = (unsigned int)__builtin_ctz(geometry->parts[plan->unit].size);
	h->upper_half = BIT(63 - h->shift);
	hierarchy_chill(h);
	return h;
}

void hierarchy_free(struct hierarchy *h)
{
	if (!h)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(h->first); i++)
		free(h->first[i].slots);
	for (size_t i = 0; i < ARRAY_SIZE(h->outer); i++)
		free(h->outer[i].keys);
	free(h);
}

#define ENTRIES(level) ((size_t)((level)->set_mask + 1) * (level)->ways)

void hierarchy_chill(struct hierarchy *h)
{
	for (struct first_level *level = h->first; level < h->first + 2; level++) {
		for (size_t i = 0; i < ENTRIES(level); i++)
			level->slots[i] = (struct slot){ .key = EMPTY };
		for (size_t i = 0; i < HINTS; i++)
			level->hints[i] = level->slots;
	}
	for (struct outer_level *level = h->outer; level < h->outer + OUTER_LEVELS; level++) {
		for (size_t i = 0; i < ENTRIES(level); i++)
			level->keys[i] = EMPTY;
	}
}

void hierarchy_set_space(struct hierarchy *h, uint64_t number)
{
	uint64_t bits = number << (USER_ADDRESS_BITS - h->shift), below = h->upper_half - 1;
	uint64_t space = ((bits & below) | (bits & ~below) << 1) & (EMPTY >> 1);
	uint64_t change = space ^ h->space, upper_half = h->upper_half;

	h->space = space;
	for (struct first_level *level = h->first; change && level < h->first + 2; level++) {
		struct slot *end = level->slots + ENTRIES(level);

		for (struct slot *slot = level->slots; slot < end; slot++)
			slot->key ^= bits_if(!(slot->key & upper_half), change);
	}
}

/* These two return whether it was there. Afterwards it is. */
static inline __attribute__((always_inline)) bool
first_level_touch(struct first_level *level, uint64_t key, uint64_t now, uint32_t ways)
{
	struct slot *set = level->slots + (key & level->set_mask) * ways;
	uint64_t oldest = UINT64_MAX;

	/* With its way in a stamp's low bits, the least is found without a branch. */
#pragma GCC unroll 8
	for (uint32_t way = 0; way < ways; way++) {
		uint64_t age = set[way].used | way;

		if (set[way].key == key) {
			level->hints[key % HINTS] = &set[way];
			set[way].used = now;
			return true;
		}
		oldest = age < oldest ? age : oldest;
	}
	set += oldest % MAX_WAYS;
	*set = (struct slot){ key, now };
	level->hints[key % HINTS] = set;
	return false;
}

static inline bool outer_level_touch(const struct outer_level *level, uint64_t key)
{
	size_t first = (key & level->set_mask) * level->ways, end = first + level->ways;
	uint64_t moving = key;

	for (size_t i = first; i < end; i++) {
		uint64_t was = level->keys[i];

		level->keys[i] = moving;
		if (was == key)
			return true;
		moving = was;
	}
	return false;
}

static __attribute__((noinline)) void search(struct hierarchy *h, struct vpmu_reference *r,
					     uint64_t now,
					     uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	struct first_level *first = h->first_for[r->use];
	uint64_t key = r->address >> h->shift;
	unsigned int outer = 0;

	if (first->ways == 8 ? first_level_touch(first, key, now, 8) :
			       first_level_touch(first, key, now, first->ways))
		return;
	key ^= bits_if(!(key & h->upper_half), h->space);
	while (outer < h->plan->outer_count && !outer_level_touch(&h->outer[outer], key))
		outer++;
	counts[r->account][h->plan->first_miss[r->use] + outer]++;
	*(h->plan->unit == VPMU_PART_LINE ? &r->found : &r->translated) = (uint8_t)(1 + outer);
}

static inline __attribute__((always_inline)) void
refer(struct hierarchy *h, struct vpmu_reference *r, const struct vpmu_reference *end,
      uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS], unsigned int shift)
{
	uint64_t now = h->clock;

#pragma GCC unroll 4
	for (; r != end; r++) {
		uint64_t key = r->address >> shift;
		struct slot *slot = h->first_for[r->use]->hints[key % HINTS];

		now += MAX_WAYS;
		if (__builtin_expect(slot->key == key, 1))
			slot->used = now;
		else
			search(h, r, now, counts);
	}
	h->clock = now;
}

void hierarchy_refer(struct hierarchy *h, struct vpmu_reference *references, size_t count,
		     uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	/* The usual line gets a loop with a constant shift. */
	if (h->shift == 6)
		refer(h, references, references + count, counts, 6);
	else
		refer(h, references, references + count, counts, h->shift);
}
