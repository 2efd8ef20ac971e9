/* SPDX-License-Identifier: MIT */
/* One vCPU's state, and the counters within it. */
#ifndef VPMU_CORE_PMU_H
#define VPMU_CORE_PMU_H

#include <stdatomic.h>

#include "core/model.h"

#define NO_CHANNEL (-1)
#define MAX_SKID 1000000

/* A running counter holds @value plus whatever its channel's total has gained on @seen. */
struct counter {
	struct counter_setup setup;
	int channel; /* open while the counter is enabled and its event is not absent */
	uint64_t value;
	uint64_t until_overflow; /* events on top of @value */
	uint64_t seen;
	uint64_t overflows;
	uint64_t counted; /* in all, whatever was written */
};

struct late_interrupts {
	uint32_t counters; /* that have one on its way */
	int channel; /* open while there are any */
	uint64_t due[MAX_COUNTERS];
};

/* What the threads of a core share. */
struct core {
	atomic_uint users;
	/* Counts on their way to each counter of the even threads, and of the odd ones. */
	_Atomic uint64_t leaked[2][MAX_COUNTERS];
};

struct vpmu {
	struct vpmu_config config;
	uint64_t controls[MAX_CONTROLS];
	struct counter counters[MAX_COUNTERS];

	/* Counters whose overflow the family has yet to hear of. Empty between calls. */
	uint32_t overflowed;
	uint32_t interrupting;

	uint64_t quirks; /* a bit for each that is on */
	uint32_t quirk_flags;
	uint32_t skid;
	bool interrupt_lost; /* through a quirk */
	struct late_interrupts late;
	uint64_t leak_marks[MAX_COUNTERS]; /* what each had counted at the last access */

	struct core *core;
	unsigned int thread_parity;
};

void pmu_enter_reset_state(struct vpmu *pmu);

/* A guest's write, by the architecture's rules. */
enum vpmu_access reg_write(struct vpmu *pmu, struct reg_ref reg, uint64_t value);

static inline uint64_t counter_highest(const struct vpmu *pmu, unsigned int index)
{
	return LOW_BITS(vpmu_model_counter_width(pmu->config.model, index));
}

/* For a model whose interrupt is a level: whether a quirk keeps it from the CPU. */
static inline bool interrupt_is_withheld(const struct vpmu *pmu)
{
	return pmu->late.counters || pmu->interrupt_lost;
}

/* How many events take a counter from this value to its next overflow. */
uint64_t counter_events_to_overflow(const struct vpmu *pmu, unsigned int index, uint64_t value);

/* The counter as it would be if it were read now. */
struct counter counter_peek(const struct vpmu *pmu, unsigned int index);

static inline bool counter_is_negative(const struct vpmu *pmu, unsigned int index)
{
	return counter_peek(pmu, index).value > counter_highest(pmu, index) / 2;
}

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

/* Raises an interrupt after that many instructions, unless the counter has one on its way. */
void late_interrupt_add(struct vpmu *pmu, unsigned int counter, uint32_t instructions);
/* In instructions; 0 if there is none. */
uint32_t late_interrupt_distance(const struct vpmu *pmu, unsigned int counter);
void late_interrupts_clear(struct vpmu *pmu);

#endif
