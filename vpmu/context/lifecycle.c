// SPDX-License-Identifier: MIT
/* A context's life: references, attaching, starting and stopping, and its results. */
#include <stdlib.h>
#include <string.h>

#include "context/lookup.h"
#include "context/program.h"
#include "context/subject.h"
#include "core/sized.h"

#define ATTACH_FLAGS (VPMU_ATTACH_THREAD | VPMU_ATTACH_CHILDREN | VPMU_ATTACH_RESUME)

static bool check_config(const struct vpmu_context *context, struct vpmu_error *error)
{
	if ((unsigned int)context->config.mode > VPMU_SAMPLE_TASK)
		return refuse(error, "there is no mode %u", context->config.mode);
	if (samples(context) && !context->config.sample)
		return refuse(error, "a context that samples needs a sample callback");
	return true;
}

struct vpmu_context *vpmu_context_new(const struct vpmu_context_config *config,
				      struct vpmu_error *error)
{
	struct vpmu_context *context = calloc(1, sizeof(*context));

	if (!context) {
		refuse(error, "out of memory");
		return NULL;
	}
	if (!ADOPT(&context->config, config, notify, error) || !check_config(context, error)) {
		free(context);
		return NULL;
	}
	atomic_init(&context->references, 1);
	pthread_mutex_init(&context->lock, NULL);
	context->set_count = 1;
	context->random = context->config.seed;
	return context;
}

struct vpmu_context *vpmu_context_ref(struct vpmu_context *context)
{
	context->references++;
	return context;
}

void vpmu_context_unref(struct vpmu_context *context)
{
	if (!context || --context->references)
		return;
	subjects_clear(context);
	for (unsigned int i = 0; i < context->pmd_count; i++)
		free(context->pmds[i].by_cpu);
	free(context->pmds);
	pthread_mutex_destroy(&context->lock);
	free(context);
}

static bool may_attach(struct vpmu_context *context, uint32_t id, uint32_t flags,
		       struct vpmu_error *error)
{
	if (context->machine)
		return refuse(error, "the context is already attached");
	if (context->bindings)
		return refuse(error, "a vCPU has not let go of the context: update each first");
	if (flags & ~ATTACH_FLAGS)
		return refuse(error, "unknown flags %#x", flags & ~ATTACH_FLAGS);
	if (!follows_tasks(context) && (id || (flags & ~VPMU_ATTACH_RESUME)))
		return refuse(error, "a context for the whole VM cannot attach to a task");
	if (follows_tasks(context) && !id)
		return refuse(error, "a context for a task needs its id");
	return check_references(context, error);
}

bool vpmu_context_attach(struct vpmu_context *context, struct vpmu_machine *machine, uint32_t id,
			 uint32_t flags, struct vpmu_error *error)
{
	bool allowed;

	pthread_mutex_lock(&machine->lock);
	context_lock(context);
	allowed = may_attach(context, id, flags, error);
	if (allowed) {
		if (!(flags & VPMU_ATTACH_RESUME)) {
			subjects_clear(context);
			context->target_gone = false;
			context->masked = false;
			context->first_set = 0;
		}
		context->machine = machine;
		context->target = id;
		context->attach_flags = flags;
		context->failure = (struct vpmu_error){ "" };
		context->refusal.error = 0;
		context->next = machine->contexts;
		machine->contexts = vpmu_context_ref(context);
		machine->attaches++;
	}
	context_unlock(context, true);
	pthread_mutex_unlock(&machine->lock);
	return allowed;
}

/* Returns false if another thread was first. */
static bool leave_machine(struct vpmu_context *context, struct vpmu_machine *machine)
{
	struct vpmu_context **link = &machine->contexts;

	context_lock(context);
	if (context->machine != machine)
		return context_unlock(context, false);
	while (*link != context)
		link = &(*link)->next;
	*link = context->next;
	context->machine = NULL;
	context->state = STOPPED;
	return context_unlock(context, true);
}

void vpmu_context_detach(struct vpmu_context *context)
{
	struct vpmu_machine *machine;
	bool left;

	context_lock(context);
	machine = context->machine;
	if (!context_unlock(context, machine))
		return;
	pthread_mutex_lock(&machine->lock);
	left = leave_machine(context, machine);
	pthread_mutex_unlock(&machine->lock);
	if (left)
		vpmu_context_unref(context);
}

static bool start(struct vpmu_context *context, int set, uint32_t flags, struct vpmu_error *error)
{
	if (!context->machine)
		return refuse(error, "the context is not attached");
	if (flags & ~VPMU_START_AT_EXEC)
		return refuse(error, "unknown flags %#x", flags & ~VPMU_START_AT_EXEC);
	if (flags && !follows_tasks(context))
		return refuse(error, "only a context for a task can start at an exec");
	if (set != VPMU_CURRENT_SET) {
		if (!find_set(context, (unsigned int)set, error))
			return false;
		context->first_set = (uint16_t)set;
		for (size_t i = 0; i < context->subject_count; i++) {
			context->subjects[i]->set = context->first_set;
			context->subjects[i]->ns_in_set = 0;
		}
	}
	context->state = flags ? AWAITING_EXEC : STARTED;
	return true;
}

bool vpmu_context_start(struct vpmu_context *context, int set, uint32_t flags,
			struct vpmu_error *error)
{
	context_lock(context);
	return context_unlock(context, start(context, set, flags, error));
}

void vpmu_context_stop(struct vpmu_context *context)
{
	context_lock(context);
	context->state = STOPPED;
	context_unlock(context, true);
}

bool vpmu_context_restart(struct vpmu_context *context, struct vpmu_error *error)
{
	context_lock(context);
	if (!context->masked)
		return context_unlock(context, refuse(error, "the context is not masked"));
	for (size_t s = 0; s < context->subject_count; s++) {
		struct subject *subject = context->subjects[s];

		for (unsigned int i = 0; i < context->pmd_count; i++) {
			if (subject->copies[i].awaits_restart)
				subject_reset(context, subject, i, true);
			subject->copies[i].awaits_restart = false;
		}
	}
	context->masked = false;
	return context_unlock(context, true);
}

static uint64_t scale(uint64_t count, uint64_t whole, uint64_t part)
{
	long double scaled;

	if (part == whole)
		return count;
	scaled = part ? (long double)count * whole / part + 0.5L : 0;
	return scaled < 0x1p64L ? (uint64_t)scaled : UINT64_MAX;
}

static bool take_reading(struct vpmu_context *context, uint16_t set_id, unsigned int number,
			 int cpu, struct vpmu_reading *reading, struct vpmu_error *error)
{
	const struct pmd *pmd = find_pmd(context, set_id, number, error);
	const struct set *set = find_set(context, set_id, NULL);
	struct counts counts = { { 0 } };

	if (!pmd)
		return false;
	if (*context->failure.message)
		return refuse(error, "%s", context->failure.message);
	if (cpu < VPMU_ALL_CPUS || cpu >= VPMU_MAX_CPUS)
		return refuse(error, "there is no vCPU %d", cpu);
	if (cpu == VPMU_ALL_CPUS)
		counts = pmd->total;
	else if ((unsigned int)cpu < pmd->cpus)
		counts = pmd->by_cpu[cpu];

	reading->value = pmd->value;
	reading->overflows = pmd->overflows;
	reading->count = counts.of[PART_ALL];
	if (pmd->pmc_flags & VPMU_PMC_SPLIT) {
		reading->user = counts.of[PART_USER];
		reading->interrupt = counts.of[PART_INTERRUPT];
		reading->kernel = reading->count - reading->user - reading->interrupt;
	}
	reading->set_runs = set->runs;
	reading->set_active_ns = set->active_ns;
	reading->active_ns = context->waited_ns;
	for (unsigned int i = 0; i < context->set_count; i++)
		reading->active_ns += context->sets[i].active_ns;
	reading->scaled = scale(reading->count, reading->active_ns, set->active_ns);
	return true;
}

bool vpmu_context_read(struct vpmu_context *context, uint16_t set, unsigned int pmd, int cpu,
		       struct vpmu_reading *reading, struct vpmu_error *error)
{
	struct vpmu_reading ours = { .size = reading->size };

	context_lock(context);
	if (!context_unlock(context, take_reading(context, set, pmd, cpu, &ours, error)))
		return false;
	hand_back(reading, ours.size, &ours, sizeof(ours));
	return true;
}

bool vpmu_context_refusal(struct vpmu_context *context, struct vpmu_refusal *refusal)
{
	struct vpmu_refusal ours;

	context_lock(context);
	ours = context->refusal;
	if (!context_unlock(context, ours.error))
		return false;
	ours.size = refusal->size;
	hand_back(refusal, ours.size, &ours, sizeof(ours));
	return true;
}
