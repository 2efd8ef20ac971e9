/* SPDX-License-Identifier: MIT */
/* Loads that take their data from recent stores. */
#ifndef VPMU_TIMING_FORWARDING_H
#define VPMU_TIMING_FORWARDING_H

#include <string.h>

#include "timing/state.h"

INLINE struct recent_store *recent_store(struct pipeline *p, uint64_t address)
{
	size_t size = sizeof(*p->recent_stores);

	/* By the word, in a form that compilers make two instructions of. */
	return (void *)((char *)p->recent_stores +
			(address * (size / STORE_WORD) & (RECENT_STORES - 1) * size));
}

/* For a load that could @start before its line is @ready. A store's data needs no line. */
ticks await_line_or_store(struct pipeline *p, const struct step *step, uint32_t address,
			  ticks start, ticks ready);

/* For a load that may need more, or less, than one recent store of its own shape. */
ticks await_any_store(struct vpmu_timing *t, const struct step *step, uint32_t address, ticks done);

INLINE bool is_alike(const struct recent_store *store, const struct step *step, uint32_t address)
{
	return store->address == address &&
	       !memcmp(&store->shape, &step->access.shape, sizeof(store->shape));
}

/* Returns when a load is @done, or later if it needs a store to one of its first two words. */
INLINE ticks await_stores(struct vpmu_timing *t, const struct step *step, uint64_t address,
			  ticks done)
{
	const struct recent_store *store = recent_store(&t->pipeline, address);
	ticks harmless = done - t->rates.longest_forward;

	if (unlikely(store[1].data > harmless && step->access.shape.size > STORE_WORD))
		return await_any_store(t, step, (uint32_t)address, done);
	if (store->data <= harmless)
		return done;
	if (unlikely(!is_alike(store, step, (uint32_t)address)))
		return await_any_store(t, step, (uint32_t)address, done);
	return later(done, store->data + step->access.forward);
}

#endif
