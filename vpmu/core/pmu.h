/* SPDX-License-Identifier: MIT */
/* One vCPU's state, as types and inline helpers that all of the core uses. */
#ifndef VPMU_CORE_PMU_H
#define VPMU_CORE_PMU_H

#include <pthread.h>
#include <stdatomic.h>
#include <vpmu/recording.h>

#include "core/model.h"

#define NO_CHANNEL (-1)
#define MAX_QUIRKS 64
#define MAX_SKID 1000000

/* A counter holds @value plus whatever its running inputs have gained. */
struct counter {
	uint64_t value;
	uint64_t until_overflow; /* events on top of @value; 0 stands for 2^64 */
	uint64_t overflows;
	uint64_t counted; /* in all, whatever was written */
	unsigned int width;
	bool overflows_on_each;
};

/* What feeds a counter from one thread's source. */
struct input {
	struct counter_setup setup;
	int channel; /* open while the counter is enabled and its event is not absent */
	uint64_t events; /* the set that the channel counts; 0 for any other sum, or a raw code */
	uint64_t seen; /* of the channel's total */
	uint64_t share; /* events on top of @seen, up to the channel's deadline */
};

/* One set of registers: a thread's own, or a whole core's. */
struct register_file {
	pthread_mutex_t lock; /* only for a whole core's; it also covers the threads' inputs */
	uint64_t controls[MAX_CONTROLS];
	struct counter counters[MAX_COUNTERS];
	uint32_t overflowed; /* counters of which the family has yet to hear */

	struct vpmu *threads[MAX_SHARING_THREADS];
	uint32_t present; /* a bit for each */
	uint32_t reachable; /* those whose sources the call in progress may use */
	bool all_stopped; /* between vpmu_begin_meeting() and vpmu_end_meeting() */
};

struct delayed_interrupts {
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
	uint32_t features; /* those of the model's that the embedder can support */
	unsigned int counter_count; /* of those that it has, inner ones too */
	struct register_file *file;
	unsigned int thread; /* in the file */
	uint64_t *controls; /* the file's */
	struct input inputs[MAX_COUNTERS];
	struct recent_reg {
		uint32_t address;
		struct reg_ref reg;
	} recent[61];
	bool awaits_stop; /* it has called request_meeting() */

	/* Both are 0 between calls. */
	uint32_t interrupting; /* of the counters that overflowed */
	unsigned int interrupts_owed;

	uint64_t quirks; /* a bit for each that is on */
	const struct quirk *quirk_at[MAX_QUIRKS]; /* by that bit's number */
	uint32_t quirk_flags;
	uint32_t skid, overcount;
	bool interrupt_lost; /* through a quirk */
	struct delayed_interrupts delayed;
	/* What each had counted at the last access. */
	uint64_t leak_marks[MAX_COUNTERS], overcount_marks[MAX_COUNTERS];

	struct core *core;
	unsigned int thread_parity;
};

static inline void pmu_name_absent(const struct vpmu *pmu, const char *what)
{
	if (pmu->config.absent_event)
		pmu->config.absent_event(pmu->config.opaque, what);
}

static inline bool pmu_has(const struct vpmu *pmu, uint32_t features)
{
	return (pmu->features & features) == features;
}

static inline bool pmu_records(const struct vpmu *pmu)
{
	return pmu_has(pmu, RECORDING);
}

/* For a register that the model has. */
static inline bool pmu_has_reg(const struct vpmu *pmu, struct reg_ref reg)
{
	return pmu_has(pmu, reg.row->needs) &&
	       (reg.row->storage != STORAGE_COUNTER ||
		reg_slot(pmu->config.model, reg) < pmu->counter_count);
}

/* Whether a register can hold a value that has only valid bits. */
static inline bool reg_accepts(const struct vpmu *pmu, const struct reg *row, uint64_t value)
{
	return (pmu_records(pmu) || !(value & row->recording_bits)) &&
	       (pmu_has(pmu, TOP_DOWN) || !(value & row->top_down_bits)) &&
	       (!row->accepts || row->accepts(pmu->config.model, value));
}

static inline uint64_t counter_highest(const struct vpmu *pmu, unsigned int index)
{
	return LOW_BITS(pmu->file->counters[index].width);
}

/* For a model whose interrupt is a level: whether a quirk keeps it from the CPU. */
static inline bool interrupt_is_withheld(const struct vpmu *pmu)
{
	return pmu->delayed.counters || pmu->interrupt_lost;
}

static inline struct counter_setup counter_wanted_setup(const struct vpmu *pmu, unsigned int index)
{
	struct counter_setup setup = pmu->config.model->family->setup(pmu, index);

	if (pmu->config.threads_per_core <= 1)
		setup.filter &= ~VPMU_WITH_SIBLINGS;
	setup.enabled = setup.enabled && (setup.filter & VPMU_ANY_PRIVILEGE);
	return setup;
}

#endif
