/* SPDX-License-Identifier: MIT */
/*
 * A source knows events and nothing of registers. It serves one vCPU, and any number of users
 * at once: each opens channels of its own and cannot see the others'.
 *
 * All calls, in both directions, are made on the thread that owns the vCPU.
 */
#ifndef VPMU_SOURCE_H
#define VPMU_SOURCE_H

#include <vpmu/sum.h>

/*
 * Two marks that a set of events can carry. They ask what happened within each cycle, which only a
 * source with a cost model knows: for any other they are absent, and so is the set.
 *
 * VPMU_BY_CYCLE changes no count, and by itself counts 0. With VPMU_CYCLES_WITHOUT as well, the
 * count is of the cycles that have none of the events, of which a cycle must have at most one.
 */
#define VPMU_BY_CYCLE VPMU_EVENT_BIT(VPMU_MAX_EVENTS - 1)
#define VPMU_CYCLES_WITHOUT VPMU_EVENT_BIT(VPMU_MAX_EVENTS - 2)
#define VPMU_MARKS (VPMU_BY_CYCLE | VPMU_CYCLES_WITHOUT)

/* May use the source. Never called from inside one of the source's operations. */
typedef void vpmu_deadline_fn(void *cookie);

/* Grows only at the end. */
struct vpmu_source_ops {
	uint32_t size; /* sizeof this struct in the implementer's build */

	enum vpmu_fidelity (*fidelity)(void *source, enum vpmu_event event);

	/*
	 * Starts a total at 0. Returns a channel number, -ENOTSUP if the source cannot count
	 * just what the selector asks for, or another negative errno.
	 */
	int (*open)(void *source, const struct vpmu_selector *selector, vpmu_deadline_fn *due,
		    void *cookie);
	void (*close)(void *source, int channel);

	/* The events since open(), modulo 2^64. */
	uint64_t (*total)(void *source, int channel);

	/*
	 * Asks for one call of the channel's function when its total reaches @deadline, which
	 * is less than 2^63 ahead. Replaces any earlier deadline.
	 */
	void (*arm)(void *source, int channel, uint64_t deadline);
	void (*disarm)(void *source, int channel);

	/*
	 * Optional. As open(), for a code that has no meaning in the guest's model, or one that
	 * was refused and is of caches or prediction, or has terms.
	 */
	int (*open_raw)(void *source, uint64_t code, uint32_t filter, vpmu_deadline_fn *due,
			void *cookie);

	/*
	 * Optional, for a source that takes turns at its counters. The time, in all, for which it
	 * had channels and they counted nothing.
	 */
	uint64_t (*waited_ns)(void *source);

	/* Optional. As open(), for a sum that has terms. Without this, such sums are absent. */
	int (*open_sum)(void *source, const struct vpmu_sum *sum, uint32_t filter,
			vpmu_deadline_fn *due, void *cookie);

	/* Optional. Whether the channel has missed events, for want of a physical counter. */
	bool (*fell_short)(void *source, int channel);
};

/* The fidelity of a set or a sum is that of its weakest part. An empty one is absent. */
enum vpmu_fidelity vpmu_source_fidelity(const struct vpmu_source_ops *ops, void *source,
					uint64_t events);
enum vpmu_fidelity vpmu_sum_fidelity(const struct vpmu_source_ops *ops, void *source,
				     const struct vpmu_sum *sum);

/* Opens a channel for any sum, through open() or open_sum(). Returns what they do. */
int vpmu_source_open(const struct vpmu_source_ops *ops, void *source, const struct vpmu_sum *sum,
		     uint32_t filter, vpmu_deadline_fn *due, void *cookie);

#endif
