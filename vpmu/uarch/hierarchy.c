// SPDX-License-Identifier: MIT
/*
 * Set-associative levels that evict the least recently used entry.
 *
 * Nearly all references hit the first level, and their cost decides the guest's speed. So such a
 * hit searches no set and reorders none: one hint says both that the key is there and in which
 * slot, and the slot gets a time stamp. A key that has lost its hint only costs a search.
 */
#include <stdlib.h>

#include "core/util.h"
#include "uarch/hierarchy.h"

#define LEAST_HINTS 2048 /* for each first level */
#define GROUP 4 /* references */
#define SMALL_SET 4 /* ways */
#define USER_ADDRESS_BITS 47
/* A key is an address shifted down, with a space's number in bits that the address leaves 0. */
#define EMPTY UINT64_MAX

struct first_level {
	size_t start; /* its first slot */
	size_t set_mask, ways;
};

/* Each set is in the order of use, the latest first. */
struct outer_level {
	uint64_t *keys;
	uint32_t set_mask, ways; /* no ways if there is no such level */
};

struct hierarchy {
	/* By slot. A key's space is XORed with the current one, which a hit need not look at. */
	uint64_t *keys, *used;
	size_t slots;
	/*
	 * A hint is a key XORed with its slot. The key's low bits choose the hint, and so can be
	 * spared: any other key that chooses it differs in higher bits than a slot has.
	 */
	uint64_t *hints;
	size_t hints_each;

	struct first_level first[2];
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
	bool whole;

	if (!h)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(h->first); i++) {
		size_t entries = geometry_entries(geometry, plan->first[i]);
		size_t ways = geometry->parts[plan->first[i]].ways;

		h->first[i] = (struct first_level){ h->slots, entries / ways - 1, ways };
		h->slots += entries;
	}
	h->hints_each = LEAST_HINTS;
	while (h->hints_each < 2 * h->slots)
		h->hints_each *= 2;
	h->keys = calloc(h->slots, sizeof(*h->keys));
	h->used = calloc(h->slots, sizeof(*h->used));
	h->hints = calloc(2 * h->hints_each, sizeof(*h->hints));
	whole = h->keys && h->used && h->hints;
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
	h->plan = plan;
	h->shift = (unsigned int)__builtin_ctz(geometry->parts[plan->unit].size);
	h->upper_half = BIT(63 - h->shift);
	hierarchy_flush(h);
	return h;
}

void hierarchy_free(struct hierarchy *h)
{
	if (!h)
		return;
	free(h->keys);
	free(h->used);
	free(h->hints);
	for (size_t i = 0; i < ARRAY_SIZE(h->outer); i++)
		free(h->outer[i].keys);
	free(h);
}

void hierarchy_flush(struct hierarchy *h)
{
	for (size_t slot = 0; slot < h->slots; slot++) {
		h->keys[slot] = EMPTY;
		h->used[slot] = 0;
	}
	for (size_t i = 0; i < 2 * h->hints_each; i++)
		h->hints[i] = EMPTY;
	for (struct outer_level *level = h->outer; level < h->outer + OUTER_LEVELS; level++) {
		for (size_t i = 0; i < (size_t)(level->set_mask + 1) * level->ways; i++)
			level->keys[i] = EMPTY;
	}
}

#define INLINE static inline __attribute__((always_inline))

/* The hints for fetches and for data alternate. This finds one in two host instructions. */
INLINE uint64_t *hint_for(uint64_t *hints, size_t hints_each, uint64_t key, size_t use)
{
	_Static_assert(VPMU_USE_FETCH == 0 && VPMU_USES == 3, "only data carries into bit 1");
	return (uint64_t *)((uint32_t *)hints + ((4 * key + use + 1) & (4 * hints_each - 2)));
}

void hierarchy_set_space(struct hierarchy *h, uint64_t number)
{
	uint64_t bits = number << (USER_ADDRESS_BITS - h->shift), below = h->upper_half - 1;
	uint64_t space = ((bits & below) | (bits & ~below) << 1) & (EMPTY >> 1);
	uint64_t change = space ^ h->space;
	const struct hierarchy copy = *h;

	h->space = space;
	for (size_t slot = 0; change && slot < copy.slots; slot++) {
		uint64_t key = copy.keys[slot], *hint;

		if (key & copy.upper_half)
			continue;
		hint = hint_for(copy.hints, copy.hints_each, key, slot >= copy.first[1].start);
		*hint ^= bits_if((*hint ^ key) == slot, change);
		copy.keys[slot] = key ^ change;
	}
}

/* These three return whether it was there. Afterwards it is. */
INLINE bool first_level_touch(struct hierarchy *h, size_t use, uint64_t key, uint64_t now,
			      size_t ways)
{
	const struct first_level *level = &h->first[use != VPMU_USE_FETCH];
	size_t set = level->start + (key & level->set_mask) * ways, hints_each = h->hints_each, way;
	uint64_t *keys = h->keys + set, *used = h->used + set, *hints = h->hints;
	uint64_t oldest = UINT64_MAX;
	bool hit;

	/* With its way in a stamp's low bits, the least is found without a branch. */
#pragma GCC unroll 8
	for (way = 0; way < ways; way++) {
		uint64_t age = used[way] | way;

		if (keys[way] == key)
			break;
		oldest = age < oldest ? age : oldest;
	}
	hit = way < ways;
	if (!hit) {
		way = oldest % MAX_WAYS;
		*hint_for(hints, hints_each, keys[way], use) = EMPTY;
		keys[way] = key;
	}
	used[way] = now;
	*hint_for(hints, hints_each, key, use) = key ^ (set + way);
	return hit;
}

/* Rewriting a small set whole costs less than one branch that the host mispredicts. */
INLINE bool small_set_touch(uint64_t *set, uint64_t key)
{
	uint64_t moving = key, found = 0;

#pragma GCC unroll 4
	for (size_t way = 0; way < SMALL_SET; way++) {
		uint64_t was = set[way];

		set[way] = moving ^ ((moving ^ was) & found);
		found |= -(uint64_t)(was == key);
		moving = was;
	}
	return found;
}

INLINE bool outer_level_touch(const struct outer_level *level, uint64_t key)
{
	size_t ways = level->ways, first = (key & level->set_mask) * ways;
	uint64_t moving = key;

	if (ways == SMALL_SET)
		return small_set_touch(level->keys + first, key);
	for (size_t i = first; i < first + ways; i++) {
		uint64_t was = level->keys[i];

		level->keys[i] = moving;
		if (was == key)
			return true;
		moving = was;
	}
	return false;
}

INLINE void search(struct hierarchy *h, struct vpmu_reference *r, uint64_t key, uint64_t now,
		   uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	size_t use = r->use, ways = h->first[use != VPMU_USE_FETCH].ways;
	unsigned int outer = 0;

	if (ways == 8 ? first_level_touch(h, use, key, now, 8) :
			first_level_touch(h, use, key, now, ways))
		return;
	key ^= bits_if(!(key & h->upper_half), h->space);
	while (outer < h->plan->outer_count && !outer_level_touch(&h->outer[outer], key))
		outer++;
	counts[r->account][h->plan->first_miss[use] + outer]++;
	*(h->plan->unit == VPMU_PART_LINE ? &r->found : &r->translated) = (uint8_t)(1 + outer);
}

/*
 * Stamps references up to the first that has no hint, and returns that. The hints of a group are
 * read first, since a host CPU is slow to read past a store whose address it has yet to learn.
 */
INLINE struct vpmu_reference *stamp_hinted(struct hierarchy *h, struct vpmu_reference *r,
					   const struct vpmu_reference *end, uint64_t *now,
					   unsigned int shift, size_t hints_each, ptrdiff_t group)
{
	uint64_t *hints = h->hints, *used = h->used;

	for (; end - r >= group; r += group) {
		uint64_t slots[GROUP];

#pragma GCC unroll 4
		for (ptrdiff_t i = 0; i < group; i++) {
			uint64_t key = r[i].address >> shift;

			slots[i] = *hint_for(hints, hints_each, key, r[i].use) ^ key;
		}
#pragma GCC unroll 4
		for (ptrdiff_t i = 0; i < group; i++) {
			if (__builtin_expect(slots[i] >= hints_each, 0))
				return r + i;
			used[slots[i]] = *now += MAX_WAYS;
		}
	}
	return r;
}

INLINE void refer(struct hierarchy *h, struct vpmu_reference *r, const struct vpmu_reference *end,
		  uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS], unsigned int shift,
		  size_t hints_each)
{
	uint64_t now = h->clock;

	for (;; r++) {
		r = stamp_hinted(h, r, end, &now, shift, hints_each, GROUP);
		if (end - r < GROUP)
			r = stamp_hinted(h, r, end, &now, shift, hints_each, 1);
		if (r == end)
			break;
		search(h, r, r->address >> shift, now += MAX_WAYS, counts);
	}
	h->clock = now;
}

void hierarchy_refer(struct hierarchy *h, struct vpmu_reference *references, size_t count,
		     uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	/* The usual caches get a loop with constants. */
	if (h->shift == 6 && h->hints_each == LEAST_HINTS)
		refer(h, references, references + count, counts, 6, LEAST_HINTS);
	else
		refer(h, references, references + count, counts, h->shift, h->hints_each);
}
