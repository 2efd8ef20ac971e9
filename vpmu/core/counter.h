/* SPDX-License-Identifier: MIT */
/* Counters: values worked out on demand from their inputs' totals, and their overflows. */
#ifndef VPMU_CORE_COUNTER_H
#define VPMU_CORE_COUNTER_H

#include "core/pmu.h"

/* How many events take a counter from this value to its next overflow. 0 stands for 2^64. */
uint64_t events_to_overflow(const struct vpmu_model *model, unsigned int width, uint64_t value);

/* The counter as it would be if it were read now. */
struct counter counter_peek(const struct vpmu *pmu, unsigned int index);

static inline bool counter_is_negative(const struct vpmu *pmu, unsigned int index)
{
	return counter_peek(pmu, index).value > counter_highest(pmu, index) / 2;
}

void counters_catch_up(struct vpmu *pmu, uint32_t counters);
uint64_t counter_read(struct vpmu *pmu, unsigned int index);
void counter_write(struct vpmu *pmu, unsigned int index, uint64_t value);

/* Brings the next overflow forward. Call it right after counter_write(). */
void counter_overflow_after(struct vpmu *pmu, unsigned int index, uint64_t events);

/* Makes the counters do what the control registers now say. */
void counters_follow_controls(struct vpmu *pmu);

/* After a guest's write: finds the overflows that are levels. */
void counters_find_negative(struct vpmu *pmu);

/* Acts on the overflows that the calls above came across. Every entry point ends with it. */
void counters_report_overflows(struct vpmu *pmu);

/* Stops and zeroes every counter, and forgets any overflow. */
void counters_clear(struct vpmu *pmu);
void inputs_close(struct vpmu *pmu);

#endif
