/* SPDX-License-Identifier: MIT */
/* One vCPU's state, and the counters within it. */
#ifndef VPMU_CORE_PMU_H
#define VPMU_CORE_PMU_H

#include "core/model.h"

#define NO_CHANNEL (-1)

/* A running counter holds @value plus whatever its channel's total has gained on @seen. */
struct counter {
	struct counter_setup setup;
	int channel; /* open while the counter is enabled and its event is not absent */
	uint64_t value;
	uint64_t seen;
};

struct vpmu {
	struct vpmu_config config;
	uint64_t controls[MAX_CONTROLS];
	struct counter counters[MAX_COUNTERS];

	/* Counters whose overflow the family has yet to hear of. Empty between calls. */
	uint32_t overflowed;
	bool overflow_interrupts;
};

uint64_t counter_read(struct vpmu *pmu, unsigned int index);
void counter_write(struct vpmu *pmu, unsigned int index, uint64_t value);

/* Makes the counters do what the control registers now say. */
void counters_follow_controls(struct vpmu *pmu);

/* Acts on the overflows that the calls above came across. Every entry point ends with it. */
void counters_report_overflows(struct vpmu *pmu);

/* Stops and zeroes every counter, and forgets any overflow. */
void counters_clear(struct vpmu *pmu);

#endif
