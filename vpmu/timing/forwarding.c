// SPDX-License-Identifier: MIT
#include "timing/forwarding.h"

#define WIDEST_STORE 32

static uint16_t stores_since(const struct pipeline *p, const struct recent_store *store)
{
	return (uint16_t)(p->stores - store->number);
}

static bool begins_within(const struct recent_store *store, const struct step *step,
			  uint32_t address)
{
	return store->address - address < step->access.shape.size;
}

ticks await_line_or_store(struct pipeline *p, const struct step *step, uint32_t address,
			  ticks start, ticks ready)
{
	for (uint32_t back = 0; back < WIDEST_STORE; back += STORE_WORD) {
		const struct recent_store *store = recent_store(p, address - back);
		uint64_t end = (uint64_t)(address - store->address) + step->access.shape.size;

		if (end <= store->shape.size && stores_since(p, store) < COMMITS &&
		    p->commits[store->number % COMMITS] > start)
			return later(start, earlier(store->data, ready));
	}
	return ready;
}

ticks await_any_store(struct vpmu_timing *t, const struct step *step, uint32_t address, ticks done)
{
	struct pipeline *p = &t->pipeline;
	const struct recent_store *store = recent_store(p, address), *next = store + 1;

	if (begins_within(next, step, address) && (!begins_within(store, step, address) ||
						   stores_since(p, next) < stores_since(p, store)))
		store = next;
	if (!begins_within(store, step, address))
		return done;
	if (is_alike(store, step, address))
		return later(done, store->data + step->access.forward);
	if (store->address == address && store->shape.size >= step->access.shape.size)
		return later(done, store->data + later(step->access.forward, t->rates.forward));
	if (store->data + t->rates.failed_forward <= done)
		return done;
	/* It needs more than the store has, and so waits for its commit. Such loads take turns. */
	p->failed_forward = later(p->failed_forward, store->data) + t->rates.failed_forward;
	return p->failed_forward;
}
