/* SPDX-License-Identifier: MIT */
/* The model's unit of time. A cycle has as many slots as the core is wide, each of SLOT ticks. */
#ifndef VPMU_TIMING_TICKS_H
#define VPMU_TIMING_TICKS_H

#include "core/util.h"
#include "timing/core.h"

#define SLOT 64

typedef uint64_t ticks;

/* Clocks start here, so that they can be looked back from. */
#define DAWN BIT(32)

#define INLINE static inline __attribute__((always_inline))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

static inline ticks to_ticks(const struct settings *core, hundredths cycles)
{
	return ((ticks)cycles * core->width * SLOT + 50) / 100;
}

INLINE ticks later(ticks a, ticks b)
{
	return a > b ? a : b;
}

INLINE ticks earlier(ticks a, ticks b)
{
	return a < b ? a : b;
}

/* By how much @a comes after @b, if it does. */
INLINE ticks past(ticks a, ticks b)
{
	return later(a, b) - b;
}

/*
 * Units are handed out in the order of dispatch, whether or not the sources are ready. That bounds
 * the throughput rightly, and never makes an operation wait behind one that cannot start.
 */
INLINE ticks take_unit(ticks *busy_until, ticks dispatched, ticks interval)
{
	ticks start = later(*busy_until, dispatched);

	*busy_until = start + interval;
	return start;
}

#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

/* An index of @bits bits, from 1 up. */
INLINE size_t scatter(uint64_t key, unsigned int bits)
{
	return key * GOLDEN >> (64 - bits);
}

#endif
