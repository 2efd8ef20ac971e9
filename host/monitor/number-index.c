// SPDX-License-Identifier: MIT
#include "monitor/number-index.h"
#include "monitor/reserve.h"

#define FIRST_SLOTS 4096

static size_t size_of_slots(const struct number_index *index)
{
	return ((size_t)index->mask + 1) * sizeof(*index->slots);
}

bool number_index_reserve(struct number_index *index)
{
	struct number_index grown = { .mask = index->slots ? 2 * index->mask + 1 : FIRST_SLOTS - 1,
				      .count = index->count };

	if (index->count < index->mask / 2)
		return true;
	grown.slots = reserve(size_of_slots(&grown));
	if (!grown.slots)
		return false;
	for (uint32_t i = 0; index->slots && i <= index->mask; i++) {
		uint32_t at = index->slots[i].hash;

		if (!index->slots[i].number)
			continue;
		while (grown.slots[at & grown.mask].number)
			at++;
		grown.slots[at & grown.mask] = index->slots[i];
	}
	unreserve(index->slots, size_of_slots(index));
	*index = grown;
	return true;
}

void number_index_clear(struct number_index *index)
{
	unreserve(index->slots, size_of_slots(index));
	*index = (struct number_index){ 0 };
}
