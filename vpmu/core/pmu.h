/* SPDX-License-Identifier: MIT */
/* One vCPU's state, and the counters within it. */
#ifndef VPMU_CORE_PMU_H
#define VPMU_CORE_PMU_H

#include <pthread.h>
#include <stdatomic.h>
#include <vpmu/recording.h>

#include "core/model.h"

#define NO_CHANNEL (-1)
#define MAX_QUIRKS 64
#define MAX_SKID 1000000

/* A counter holds @value plus whatever its running taps have gained. */
struct counter {
	uint64_t value;
	uint64_t until_overflow; /* events on top of @value; 0 stands for 2^64 */
	uint64_t overflows;
	uint64_t counted; /* in all, whatever was written */
	unsigned int width;
	bool overflows_on_each;
};

/* What feeds a counter from one thread's source. */
struct tap {
	struct counter_setup setup;
	int channel; /* open while the counter is enabled and its event is not absent */
	uint64_t events; /* the set that the channel counts; 0 for any other sum, or a raw code */
	uint64_t seen; /* of the channel's total */
	uint64_t share; /* events on top of @seen, up to the channel's deadline */
};

/* One set of registers: a thread's own, or a whole core's. */
struct unit {
	pthread_mutex_t lock; /* only for a whole core's; it also covers the threads' taps */
	uint64_t controls[MAX_CONTROLS];
	struct counter counters[MAX_COUNTERS];
	uint32_t overflowed; /* counters of which the family has yet to hear */

	struct vpmu *threads[MAX_SHARING_THREADS];
	uint32_t present; /* a bit for each */
	uint32_t reach; /* those whose sources the call in progress may use */
	bool meeting;
};

struct late_interrupts {
	uint32_t counters; /* that have one on its way */
	int channel; /* open while there are any */
	uint64_t due[MAX_COUNTERS];
};

/* What the threads of a core share, whatever the model. */
struct core {
	atomic_uint users;
	/* Counts on their way to each counter of the even threads, and of the odd ones. */
	_Atomic uint64_t leaked[2][MAX_COUNTERS];
};

struct vpmu {
	struct vpmu_config config;
	struct vpmu_recorder recorder; /* all 0 unless the PMU has RECORDING */
	struct unit *unit;
	unsigned int thread; /* in the unit */
	uint64_t *controls; /* the unit's */
	struct tap taps[MAX_COUNTERS];
	bool awaits_meeting;

	/* Both are 0 between calls. */
	uint32_t interrupting; /* of the counters that overflowed */
	unsigned int interrupts_owed;

	uint64_t quirks; /* a bit for each that is on */
	const struct quirk *quirk_at[MAX_QUIRKS]; /* by that bit's number */
	uint32_t quirk_flags;
	uint32_t skid;
	bool interrupt_lost; /* through a quirk */
	struct late_interrupts late;
	uint64_t leak_marks[MAX_COUNTERS]; /* what each had counted at the last access */

	struct core *core;
	unsigned int thread_parity;
};

/* Returns NULL when out of memory. */
struct unit *unit_new(void);
/* Fails if it has such a thread already. */
bool unit_join(struct vpmu *pmu, struct unit *unit);
/* The last to leave frees it. */
void unit_leave(struct unit *unit, unsigned int thread);

/* These bracket every entry point. Leaving raises the interrupts that are owed. */
void pmu_enter(const struct vpmu *pmu);
void pmu_enter_stopped(const struct vpmu *pmu); /* no sibling runs */
void pmu_leave(const struct vpmu *pmu);

/* Whether they count for, or interrupt, a thread that is out of reach. */
bool counters_concern_sibling(const struct vpmu *pmu, uint32_t counters);
/* @written is NULL for a read. */
bool access_needs_meeting(struct vpmu *pmu, struct reg_ref reg, const uint64_t *written);

void pmu_enter_reset_state(struct vpmu *pmu);
void pmu_name_absent(const struct vpmu *pmu, const char *what);

static inline bool pmu_records(const struct vpmu *pmu)
{
	return pmu->recorder.read;
}

/* For a row that the model has. */
static inline bool pmu_has_row(const struct vpmu *pmu, const struct reg *row)
{
	return pmu_records(pmu) || !(row->needs & RECORDING);
}

/* Whether a register can hold a value that has only valid bits. */
static inline bool reg_accepts(const struct vpmu *pmu, const struct reg *row, uint64_t value)
{
	return (pmu_records(pmu) || !(value & row->recording_bits)) &&
	       (!row->accepts || row->accepts(value));
}

/* A guest's write, by the architecture's rules. */
enum vpmu_access reg_write(struct vpmu *pmu, struct reg_ref reg, uint64_t value);

static inline uint64_t counter_highest(const struct vpmu *pmu, unsigned int index)
{
	return LOW_BITS(pmu->unit->counters[index].width);
}

/* For a model whose interrupt is a level: whether a quirk keeps it from the CPU. */
static inline bool interrupt_is_withheld(const struct vpmu *pmu)
{
	return pmu->late.counters || pmu->interrupt_lost;
}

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

static inline struct counter_setup counter_wanted_setup(const struct vpmu *pmu, unsigned int index)
{
	struct counter_setup setup = pmu->config.model->family->setup(pmu, index);

	if (pmu->config.threads_per_core <= 1)
		setup.filter &= ~VPMU_WITH_SIBLINGS;
	setup.enabled = setup.enabled && (setup.filter & VPMU_ANY_PRIVILEGE);
	return setup;
}

/* Makes the counters do what the control registers now say. */
void counters_follow_controls(struct vpmu *pmu);

/* After a guest's write: finds the overflows that are levels. */
void counters_find_negative(struct vpmu *pmu);

/* Acts on the overflows that the calls above came across. Every entry point ends with it. */
void counters_report_overflows(struct vpmu *pmu);

/* Stops and zeroes every counter, and forgets any overflow. */
void counters_clear(struct vpmu *pmu);
void taps_close(struct vpmu *pmu);

/* Raises an interrupt after that many instructions, unless the counter has one on its way. */
void late_interrupt_add(struct vpmu *pmu, unsigned int counter, uint32_t instructions);
/* In instructions; 0 if there is none. */
uint32_t late_interrupt_distance(const struct vpmu *pmu, unsigned int counter);
void late_interrupts_clear(struct vpmu *pmu);

#endif
