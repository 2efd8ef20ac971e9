// SPDX-License-Identifier: MIT
/* Machines and their vCPUs, and what the guest's threads do to the contexts. */
#include <stdlib.h>

#include "context/binding.h"
#include "context/subject.h"
#include "core/sized.h"

struct vpmu_machine *vpmu_machine_new(void)
{
	struct vpmu_machine *machine = calloc(1, sizeof(*machine));

	if (machine) {
		pthread_mutex_init(&machine->lock, NULL);
		atomic_init(&machine->attaches, 1);
	}
	return machine;
}

void vpmu_machine_free(struct vpmu_machine *machine)
{
	if (!machine)
		return;
	while (machine->contexts)
		vpmu_context_detach(machine->contexts);
	pthread_mutex_destroy(&machine->lock);
	free(machine);
}

static bool check_config(const struct vpmu_cpu_config *config, struct vpmu_error *error)
{
	if (!config->source_ops || config->source_ops->size < FIRST_SOURCE_OPS_SIZE ||
	    !config->now_ns)
		return refuse(error, "a vCPU needs a source and a clock");
	if (config->index >= VPMU_MAX_CPUS)
		return refuse(error, "a vCPU's index must be below %d", VPMU_MAX_CPUS);
	return true;
}

struct vpmu_cpu *vpmu_cpu_new(struct vpmu_machine *machine, const struct vpmu_cpu_config *config,
			      struct vpmu_error *error)
{
	struct vpmu_cpu_config adopted = { 0 };
	struct vpmu_cpu *cpu;

	if (!ADOPT(&adopted, config, now_ns, error) || !check_config(&adopted, error))
		return NULL;
	cpu = malloc(sizeof(*cpu));
	if (cpu)
		*cpu = (struct vpmu_cpu){ .config = adopted, .machine = machine };
	else
		refuse(error, "out of memory");
	return cpu;
}

static void bind(struct vpmu_cpu *cpu, struct vpmu_context *context)
{
	struct binding *binding = cpu->bindings;

	while (binding && binding->context != context)
		binding = binding->next;
	if (binding)
		return;
	context_lock(context);
	binding = binding_new(cpu, context);
	if (binding) {
		binding->next = cpu->bindings;
		cpu->bindings = binding;
		binding_follow(binding);
	}
	context_unlock(context, true);
}

static void bind_new_contexts(struct vpmu_cpu *cpu)
{
	struct vpmu_machine *machine = cpu->machine;

	if (machine->attaches == cpu->attaches_seen)
		return;
	pthread_mutex_lock(&machine->lock);
	cpu->attaches_seen = machine->attaches;
	for (struct vpmu_context *context = machine->contexts; context; context = context->next)
		bind(cpu, context);
	pthread_mutex_unlock(&machine->lock);
}

/* Gives each context what has happened so far, and lets go of those that are done with. */
static void collect(struct vpmu_cpu *cpu, bool leaving)
{
	for (struct binding **link = &cpu->bindings, *binding; (binding = *link);) {
		struct vpmu_context *context = binding->context;
		bool done;

		context_lock(context);
		binding_collect(binding);
		done = leaving || !context->machine;
		if (done) {
			*link = binding->next;
			binding_free(binding);
		} else {
			link = &binding->next;
		}
		if (context_unlock(context, done))
			vpmu_context_unref(context);
	}
}

void vpmu_cpu_free(struct vpmu_cpu *cpu)
{
	if (cpu)
		collect(cpu, true);
	free(cpu);
}

typedef void change_fn(struct binding *binding, const void *argument);

/* Makes a change, if there is one, in each of the vCPU's contexts, and has the vCPU follow. */
static void follow(struct vpmu_cpu *cpu, change_fn *change, const void *argument)
{
	for (struct binding *binding = cpu->bindings; binding; binding = binding->next) {
		context_lock(binding->context);
		if (change && follows_tasks(binding->context))
			change(binding, argument);
		binding_follow(binding);
		context_unlock(binding->context, true);
	}
}

void vpmu_cpu_update(struct vpmu_cpu *cpu)
{
	collect(cpu, false);
	follow(cpu, NULL, NULL);
	bind_new_contexts(cpu);
}

uint64_t vpmu_cpu_next_update(const struct vpmu_cpu *cpu)
{
	uint64_t due = VPMU_NEVER;

	for (const struct binding *binding = cpu->bindings; binding; binding = binding->next)
		due = binding->due_ns < due ? binding->due_ns : due;
	return due;
}

void vpmu_cpu_count(struct vpmu_cpu *cpu, enum vpmu_software_event event, uint64_t count)
{
	uint64_t bit = (unsigned int)event < VPMU_MAX_EVENTS ? BIT(event) : 0;

	/* A binding keeps its context from being reprogrammed, so this needs no lock. */
	for (struct binding *binding = cpu->bindings; binding; binding = binding->next) {
		for (unsigned int i = 0; i < binding->context->pmd_count; i++) {
			const struct pmd *pmd = &binding->context->pmds[i];

			if (is_software(pmd->number) && pmd->set == binding->open_set &&
			    (pmd->sum.set & bit))
				binding->feeds[i].software_total += count;
		}
	}
	vpmu_cpu_update(cpu);
}

static void change_subject(struct binding *binding, const void *unused)
{
	(void)unused;
	binding->running = false;
}

void vpmu_cpu_switch(struct vpmu_cpu *cpu, const struct vpmu_task *task)
{
	struct vpmu_task next = task ? *task : (struct vpmu_task){ 0 };
	bool changes = next.key != cpu->task.key;

	vpmu_cpu_count(cpu, VPMU_SOFTWARE_SWITCHES, changes && cpu->task.key);
	cpu->task = next;
	follow(cpu, changes ? change_subject : NULL, NULL);
}

static void add_child(struct binding *binding, const void *argument)
{
	struct vpmu_context *context = binding->context;
	const struct vpmu_task *child = argument;
	bool same_process = child->pid == binding->cpu->task.pid;
	bool included = (context->attach_flags & VPMU_ATTACH_CHILDREN) ||
			(same_process && !(context->attach_flags & VPMU_ATTACH_THREAD));

	context->target_gone |= child->tid == context->target;
	subject_remove(context, child->key);
	if (included && child->key && binding_subject(binding))
		subject_add(context, child->key);
}

void vpmu_cpu_fork(struct vpmu_cpu *cpu, const struct vpmu_task *child)
{
	vpmu_cpu_count(cpu, VPMU_SOFTWARE_FORKS, 1);
	follow(cpu, add_child, child);
}

static void start_at_exec(struct binding *binding, const void *unused)
{
	(void)unused;
	if (binding->context->state == AWAITING_EXEC && binding_subject(binding))
		binding->context->state = STARTED;
}

void vpmu_cpu_exec(struct vpmu_cpu *cpu)
{
	vpmu_cpu_update(cpu);
	follow(cpu, start_at_exec, NULL);
	vpmu_cpu_count(cpu, VPMU_SOFTWARE_EXECS, 1);
}

static void forget_task(struct binding *binding, const void *key)
{
	subject_remove(binding->context, *(const uint64_t *)key);
}

void vpmu_cpu_exit(struct vpmu_cpu *cpu)
{
	uint64_t key = cpu->task.key;

	vpmu_cpu_count(cpu, VPMU_SOFTWARE_EXITS, 1);
	cpu->task = (struct vpmu_task){ 0 };
	follow(cpu, forget_task, &key);
}
