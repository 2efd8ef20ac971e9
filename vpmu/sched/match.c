// SPDX-License-Identifier: MIT
#include "sched/match.h"
#include "core/util.h"

bool demands_add(struct demands *demands, struct demand demand)
{
	if (demands->count == ARRAY_SIZE(demands->at))
		return false;
	demands->at[demands->count++] = demand;
	return true;
}

static size_t slot_of(uint64_t shared_counters, const struct demand *demand, size_t counter)
{
	size_t thread = shared_counters & BIT(counter) ? 0 : demand->thread;

	return thread * VPMU_SCHED_MAX_COUNTERS + counter;
}

/* Searches breadth first for a chain of moves that ends in a free slot, and makes them. */
static bool find_slot(struct demand *newcomer, struct demand **holders, uint64_t shared_counters)
{
	struct demand *wanted_by[MAX_SLOTS] = { 0 };
	struct demand *queue[MAX_SLOTS + 1] = { newcomer };
	size_t queued = 1;

	for (size_t next = 0; next < queued; next++) {
		for_each_bit(counter, queue[next]->allowed) {
			size_t slot = slot_of(shared_counters, queue[next], counter);

			if (wanted_by[slot])
				continue;
			wanted_by[slot] = queue[next];
			if (holders[slot]) {
				queue[queued++] = holders[slot];
				continue;
			}
			for (;;) {
				struct demand *mover = wanted_by[slot];
				size_t vacated = slot_of(shared_counters, mover, mover->counter);

				holders[slot] = mover;
				mover->counter = slot % VPMU_SCHED_MAX_COUNTERS;
				if (mover == newcomer)
					return true;
				slot = vacated;
			}
		}
	}
	return false;
}

bool match(struct demands *demands, uint64_t shared_counters)
{
	struct demand *holders[MAX_SLOTS] = { 0 };

	for (size_t i = 0; i < demands->count; i++) {
		if (!find_slot(&demands->at[i], holders, shared_counters))
			return false;
	}
	return true;
}
