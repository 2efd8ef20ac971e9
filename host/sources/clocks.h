/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_CLOCKS_H
#define VPMU_SOURCES_CLOCKS_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)

/* 0 if the clock cannot be read. */
static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

#endif
