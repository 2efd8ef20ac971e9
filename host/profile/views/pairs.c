// SPDX-License-Identifier: MIT
#include <sys/mman.h>
#include "profile/views/pairs.h"

#define FIRST_ROOM 256
#define HUGE_PAGE (2 << 20)

static size_t first_slot(const struct pairs *pairs, struct pair pair)
{
	uint64_t hash = ((uint64_t)pair.first << 32 | pair.second) * UINT64_C(0x9e3779b97f4a7c15);

	return (hash >> 32 ^ hash >> 50) & (2 * (size_t)pairs->room - 1);
}

void pairs_prefetch(const struct pairs *pairs, uint32_t first, uint32_t second)
{
	__builtin_prefetch(&pairs->slots[first_slot(pairs, (struct pair){ first, second })]);
}

static uint32_t *slot_for(const struct pairs *pairs, struct pair pair)
{
	for (size_t at = first_slot(pairs, pair);; at++) {
		uint32_t *slot = &pairs->slots[at & (2 * (size_t)pairs->room - 1)];

		if (!*slot || !memcmp(&pairs->list[*slot], &pair, sizeof(pair)))
			return slot;
	}
}

/* They are used at random, so that small pages would miss the TLB each time. */
static uint32_t *new_slots(size_t count)
{
	size_t size = count * sizeof(uint32_t);
	void *slots = g_aligned_alloc(size, 1, MIN(size, HUGE_PAGE));

	if (size >= HUGE_PAGE)
		madvise(slots, size, MADV_HUGEPAGE);
	return memset(slots, 0, size);
}

static void make_room(struct pairs *pairs, uint32_t room)
{
	pairs->room = room;
	pairs->list = g_renew(struct pair, pairs->list, room);
	pairs->sums = g_renew(uint64_t, pairs->sums, (size_t)room * pairs->width + 1);
	g_aligned_free(pairs->slots);
	pairs->slots = new_slots(2 * (size_t)room);
	for (uint32_t number = 1; number < pairs->count; number++)
		*slot_for(pairs, pairs->list[number]) = number;
}

static uint32_t append(struct pairs *pairs, struct pair pair)
{
	pairs->list[pairs->count] = pair;
	memset(pairs_sums(pairs, pairs->count), 0, pairs->width * sizeof(*pairs->sums));
	return pairs->count++;
}

void pairs_init(struct pairs *pairs, unsigned int width)
{
	*pairs = (struct pairs){ .width = width };
	make_room(pairs, FIRST_ROOM);
	append(pairs, (struct pair){ 0 });
}

void pairs_clear(struct pairs *pairs)
{
	g_free(pairs->list);
	g_free(pairs->sums);
	g_aligned_free(pairs->slots);
}

uint32_t pairs_number(struct pairs *pairs, uint32_t first, uint32_t second)
{
	struct pair pair = { first, second };
	uint32_t *slot;

	if (pairs->count == pairs->room)
		make_room(pairs, 2 * pairs->room);
	slot = slot_for(pairs, pair);
	if (!*slot)
		*slot = append(pairs, pair);
	return *slot;
}
