// SPDX-License-Identifier: MIT
/*
 * Set-associative caches and TLBs that evict the least recently used entry.
 *
 * Nearly all references hit the first levels, and their cost decides the guest's speed. So such a
 * hit searches no set and reorders none: a table of hints says which slot to check, and the slot
 * gets a time stamp. A wrong hint only costs a search.
 */
#include <stdlib.h>

#include "core/util.h"
#include "uarch/memory.h"

#define HINTS 4096
#define PAGE_HINTS 1024
/* No line or page has this number, since each is an address shifted down. */
#define EMPTY UINT64_MAX
/* A space's number goes above the bits of a user address. */
#define SPACE_SHIFT 47

struct slot {
	uint64_t key;
	uint64_t used;
};

struct first_level {
	struct slot *slots;
	uint32_t set_mask, ways;
};

/* Each set is in the order of use, the latest first. */
struct outer_level {
	uint64_t *keys; /* NULL if there is no such level */
	uint32_t set_mask, ways;
};

/* For instructions, or for data. */
struct side {
	struct slot *line_hints[HINTS];
	struct slot *page_hints[PAGE_HINTS];
	struct first_level cache, tlb;
};

struct memory {
	struct side sides[2];
	struct outer_level l2, l3, tlb2;
	unsigned int line_shift;
	unsigned int page_shift; /* from a line's number */
	uint64_t space_key;
	uint64_t clock;
	struct vpmu_outcome latest[VPMU_USES];
	uint64_t latest_searched[VPMU_USES]; /* the clock then */
};

static const uint8_t cache_events[VPMU_USES][4] = {
	{ 0, VPMU_EVENT_FETCHES_FROM_L2, VPMU_EVENT_FETCHES_FROM_L3,
	  VPMU_EVENT_FETCHES_FROM_MEMORY },
	{ VPMU_EVENT_LOADS_FROM_L1, VPMU_EVENT_LOADS_FROM_L2, VPMU_EVENT_LOADS_FROM_L3,
	  VPMU_EVENT_LOADS_FROM_MEMORY },
	{ VPMU_EVENT_STORES_FROM_L1, VPMU_EVENT_STORES_FROM_L2, VPMU_EVENT_STORES_FROM_L3,
	  VPMU_EVENT_STORES_FROM_MEMORY },
};

static const uint8_t tlb_events[VPMU_USES][3] = {
	{ 0, VPMU_EVENT_FETCH_TLB2_HITS, VPMU_EVENT_FETCH_TLB_WALKS },
	{ 0, VPMU_EVENT_LOAD_TLB2_HITS, VPMU_EVENT_LOAD_TLB_WALKS },
	{ 0, VPMU_EVENT_STORE_TLB2_HITS, VPMU_EVENT_STORE_TLB_WALKS },
};

static bool first_level_init(struct first_level *level, const struct vpmu_geometry *geometry,
			     enum vpmu_part part)
{
	uint32_t entries = geometry_entries(geometry, part), ways = geometry->parts[part].ways;

	*level = (struct first_level){ calloc(entries, sizeof(struct slot)), entries / ways - 1,
				       ways };
	return level->slots;
}

static bool outer_level_init(struct outer_level *level, const struct vpmu_geometry *geometry,
			     enum vpmu_part part)
{
	uint32_t entries = geometry_entries(geometry, part), ways = geometry->parts[part].ways;

	if (!entries)
		return true;
	*level =
		(struct outer_level){ calloc(entries, sizeof(uint64_t)), entries / ways - 1, ways };
	return level->keys;
}

struct memory *memory_new(const struct vpmu_geometry *geometry)
{
	struct memory *m = calloc(1, sizeof(*m));

	if (!m || !first_level_init(&m->sides[0].cache, geometry, VPMU_PART_L1I) ||
	    !first_level_init(&m->sides[0].tlb, geometry, VPMU_PART_ITLB) ||
	    !first_level_init(&m->sides[1].cache, geometry, VPMU_PART_L1D) ||
	    !first_level_init(&m->sides[1].tlb, geometry, VPMU_PART_DTLB) ||
	    !outer_level_init(&m->l2, geometry, VPMU_PART_L2) ||
	    !outer_level_init(&m->l3, geometry, VPMU_PART_L3) ||
	    !outer_level_init(&m->tlb2, geometry, VPMU_PART_TLB2)) {
		memory_free(m);
		return NULL;
	}
	m->line_shift = (unsigned int)__builtin_ctz(geometry->parts[VPMU_PART_LINE].size);
	m->page_shift =
		(unsigned int)__builtin_ctz(geometry->parts[VPMU_PART_PAGE].size) - m->line_shift;
	memory_chill(m);
	return m;
}

void memory_free(struct memory *m)
{
	if (!m)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(m->sides); i++) {
		free(m->sides[i].cache.slots);
		free(m->sides[i].tlb.slots);
	}
	free(m->l2.keys);
	free(m->l3.keys);
	free(m->tlb2.keys);
	free(m);
}

static void first_level_chill(struct first_level *level, struct slot **hints, size_t hint_count)
{
	for (size_t i = 0; i < (size_t)(level->set_mask + 1) * level->ways; i++)
		level->slots[i] = (struct slot){ .key = EMPTY };
	for (size_t i = 0; i < hint_count; i++)
		hints[i] = level->slots;
}

static void outer_level_chill(struct outer_level *level)
{
	for (size_t i = 0; i < (size_t)(level->set_mask + 1) * level->ways; i++)
		level->keys[i] = EMPTY;
}

void memory_chill(struct memory *m)
{
	for (size_t i = 0; i < ARRAY_SIZE(m->sides); i++) {
		first_level_chill(&m->sides[i].cache, m->sides[i].line_hints, HINTS);
		first_level_chill(&m->sides[i].tlb, m->sides[i].page_hints, PAGE_HINTS);
	}
	outer_level_chill(&m->l2);
	outer_level_chill(&m->l3);
	outer_level_chill(&m->tlb2);
}

void memory_set_space(struct memory *m, uint64_t space)
{
	m->space_key = space << (SPACE_SHIFT - m->line_shift) & (UINT64_MAX >> 1);
}

/* These two return whether it was there. Afterwards it is. */
static inline bool first_level_touch(const struct first_level *level, struct slot **hint,
				     uint64_t key, uint64_t now)
{
	struct slot *set = level->slots + (key & level->set_mask) * level->ways;
	uint64_t oldest = UINT64_MAX;

	if ((*hint)->key == key) {
		(*hint)->used = now;
		return true;
	}
	/* With its way in a stamp's low bits, the least is found without a branch. */
	for (uint32_t way = 0; way < level->ways; way++) {
		uint64_t age = set[way].used << 8 | way;

		if (set[way].key == key) {
			*hint = &set[way];
			set[way].used = now;
			return true;
		}
		oldest = age < oldest ? age : oldest;
	}
	*hint = &set[oldest & 0xff];
	**hint = (struct slot){ key, now };
	return false;
}

static inline bool outer_level_touch(const struct outer_level *level, uint64_t key)
{
	uint64_t moving = key;

	for (uint32_t way = 0; way < level->ways; way++) {
		uint64_t *slot = &level->keys[(key & level->set_mask) * level->ways + way];
		uint64_t was = *slot;

		*slot = moving;
		if (was == key)
			return true;
		moving = was;
	}
	return false;
}

static inline uint64_t line_key(uint64_t address, unsigned int line_shift, uint64_t space_key)
{
	return address >> line_shift ^ (space_key & ((address >> 63) - 1));
}

/* Makes the outcome no better than this line's. */
static inline void touch_line(struct memory *m, struct side *side, uint64_t line, uint64_t now,
			      struct vpmu_outcome *outcome)
{
	uint64_t page = line >> m->page_shift;

	if (!first_level_touch(&side->tlb, &side->page_hints[page % PAGE_HINTS], page, now)) {
		enum vpmu_translated how = outer_level_touch(&m->tlb2, page) ?
						   VPMU_TRANSLATED_TLB2 :
						   VPMU_TRANSLATED_WALK;

		outcome->translated = how > outcome->translated ? how : outcome->translated;
	}
	if (!first_level_touch(&side->cache, &side->line_hints[line % HINTS], line, now)) {
		enum vpmu_found where = VPMU_FOUND_L2;

		if (!outer_level_touch(&m->l2, line))
			where = outer_level_touch(&m->l3, line) ? VPMU_FOUND_L3 : VPMU_FOUND_MEMORY;
		outcome->found = where > outcome->found ? where : outcome->found;
	}
}

/* Takes two ticks, from @now on. */
static __attribute__((noinline)) void search(struct memory *m, const struct vpmu_reference *r,
					     uint64_t now, uint64_t counts[VPMU_MAX_EVENTS])
{
	struct side *side = &m->sides[r->use != VPMU_USE_FETCH];
	uint64_t first = line_key(r->address, m->line_shift, m->space_key);
	uint64_t last = line_key(r->address + r->extent, m->line_shift, m->space_key);
	struct vpmu_outcome outcome = { .address = r->address };

	touch_line(m, side, first, now, &outcome);
	if (last != first)
		touch_line(m, side, last, now + 1, &outcome);
	counts[cache_events[r->use][outcome.found]] += outcome.found || r->use != VPMU_USE_FETCH;
	counts[tlb_events[r->use][outcome.translated]] += outcome.translated != 0;
	m->latest[r->use] = outcome;
	m->latest_searched[r->use] = now;
}

/* Those that were not searched for hit the first levels. */
static void note_latest(struct memory *m, const struct vpmu_reference *references, size_t count)
{
	uint64_t missing = LOW_BITS(VPMU_USES), now = m->clock;

	for (; count && missing; now -= 2) {
		const struct vpmu_reference *r = &references[--count];

		if ((missing & BIT(r->use)) && m->latest_searched[r->use] != now)
			m->latest[r->use] = (struct vpmu_outcome){ .address = r->address };
		missing &= ~BIT(r->use);
	}
}

/* Inlined, so that the usual sizes get a copy with constant shifts. */
static inline __attribute__((always_inline)) void
refer(struct memory *m, const struct vpmu_reference *r, const struct vpmu_reference *end,
      uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS], unsigned int line_shift,
      unsigned int page_shift)
{
	struct side *const sides[VPMU_USES] = { &m->sides[0], &m->sides[1], &m->sides[1] };
	uint64_t hits[VPMU_ACCOUNTS][4] = { { 0 } }, space_key = m->space_key, now = m->clock;

	for (; r < end; r++) {
		const struct side *side = sides[r->use];
		uint64_t line = line_key(r->address, line_shift, space_key);
		uint64_t page = line >> page_shift;
		struct slot *cached = side->line_hints[line % HINTS];
		struct slot *mapped = side->page_hints[page % PAGE_HINTS];
		uint64_t spans = (r->address ^ (r->address + r->extent)) >> line_shift;

		now += 2;
		if (__builtin_expect(!((cached->key ^ line) | (mapped->key ^ page) | spans), 1)) {
			cached->used = mapped->used = now;
			hits[r->account][r->use]++;
		} else {
			search(m, r, now, counts[r->account]);
		}
	}
	m->clock = now;
	for (int account = 0; account < VPMU_ACCOUNTS; account++) {
		counts[account][VPMU_EVENT_LOADS_FROM_L1] += hits[account][VPMU_USE_LOAD];
		counts[account][VPMU_EVENT_STORES_FROM_L1] += hits[account][VPMU_USE_STORE];
	}
}

void memory_refer(struct memory *m, const struct vpmu_reference *references, size_t count,
		  uint64_t counts[VPMU_ACCOUNTS][VPMU_MAX_EVENTS])
{
	if (m->line_shift == 6 && m->page_shift == 6)
		refer(m, references, references + count, counts, 6, 6);
	else
		refer(m, references, references + count, counts, m->line_shift, m->page_shift);
	note_latest(m, references, count);
}

struct vpmu_outcome memory_latest(const struct memory *m, enum vpmu_use use)
{
	return m->latest[use];
}
