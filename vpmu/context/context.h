/* SPDX-License-Identifier: MIT */
/* A context's state, as types and inline helpers. */
#ifndef VPMU_CONTEXT_CONTEXT_H
#define VPMU_CONTEXT_CONTEXT_H

#include <pthread.h>
#include <stdatomic.h>
#include <vpmu/context.h>

#include "core/error.h"
#include "core/util.h"

#define NO_PMC UINT32_MAX

/* A split count's kernel part is what the others leave. */
enum part {
	PART_ALL,
	PART_USER,
	PART_INTERRUPT,
	PARTS
};

struct counts {
	uint64_t of[PARTS];
};

/* A data register, with the control register that drives it. */
struct pmd {
	uint16_t set;
	unsigned int number;
	struct vpmu_pmd_config config;
	uint32_t pmc; /* or NO_PMC */
	uint32_t pmc_flags;
	struct vpmu_sum sum;
	uint32_t filter;

	uint64_t written, value, overflows;
	struct counts total;
	struct counts *by_cpu;
	unsigned int cpus;
};

struct set {
	uint16_t id;
	struct vpmu_set_config config;
	uint64_t runs, active_ns;
};

/* A subject's copy of a data register. */
struct copy {
	uint64_t value;
	uint64_t last_reset;
	uint32_t overflows; /* since the subject entered the set */
	bool awaits_restart;
};

struct subject {
	uint64_t key; /* a task's key, or a vCPU's index */
	uint16_t set;
	uint64_t ns_in_set;
	struct copy copies[]; /* in the order of the context's pmds */
};

enum run_state {
	STOPPED,
	AWAITING_EXEC,
	STARTED,
};

/* Take a machine's lock before a context's. */
struct vpmu_context {
	struct vpmu_context_config config;
	atomic_uint references;
	pthread_mutex_t lock;

	struct set sets[VPMU_MAX_SETS]; /* by id */
	unsigned int set_count;
	struct pmd *pmds; /* by set, then by number */
	unsigned int pmd_count;
	struct subject **subjects; /* by key */
	size_t subject_count;
	uint64_t random;
	uint64_t waited_ns; /* for which subjects ran, and their source had no counters */

	struct vpmu_machine *machine; /* NULL while detached */
	struct vpmu_context *next; /* in the machine, under its lock */
	unsigned int bindings; /* the vCPUs that have not let go */
	uint32_t target, attach_flags;
	bool target_gone; /* its id now belongs to another */
	enum run_state state;
	bool masked;
	uint16_t first_set;
	struct vpmu_error failure; /* empty if there is none */
	struct vpmu_refusal refusal; /* the first since the attach; with an error of 0, none */
};

struct vpmu_machine {
	pthread_mutex_t lock;
	struct vpmu_context *contexts;
	atomic_uint attaches; /* so that a vCPU need not take the lock to see that nothing is new */
};

static inline bool follows_tasks(const struct vpmu_context *context)
{
	return context->config.mode == VPMU_COUNT_TASK || context->config.mode == VPMU_SAMPLE_TASK;
}

static inline bool samples(const struct vpmu_context *context)
{
	return context->config.mode == VPMU_SAMPLE_VM || context->config.mode == VPMU_SAMPLE_TASK;
}

static inline bool is_software(unsigned int number)
{
	return number >= VPMU_HARDWARE_REGISTERS;
}

static inline bool mask_has(const struct vpmu_register_mask *mask, unsigned int number)
{
	return mask->words[number / 64] & BIT(number % 64);
}

static inline void context_lock(struct vpmu_context *context)
{
	pthread_mutex_lock(&context->lock);
}

/* Returns @result. */
static inline bool context_unlock(struct vpmu_context *context, bool result)
{
	pthread_mutex_unlock(&context->lock);
	return result;
}

#endif
