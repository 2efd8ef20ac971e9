// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "arch/architectures.h"
#include "monitor/vm.h"
#include "sources/config.h"
#include "sources/error.h"

#define DECLARE(name) extern const struct view_ops name##_view_ops;
#define LIST(name) &name##_view_ops,

FOR_EACH_ARCHITECTURE(DECLARE)
static const struct view_ops *const architectures[] = { FOR_EACH_ARCHITECTURE(LIST) NULL };

/* The config grows at its end, so the callbacks of a later architecture override the others. */
static const struct view_ops *find_view_ops(const struct vpmu_monitor_config *config)
{
	const struct view_ops *found = NULL;

	for (const struct view_ops *const *ops = architectures; *ops; ops++) {
		if ((*ops)->suits(config))
			found = *ops;
	}
	return found;
}

bool monitor_vm_init(struct monitor_vm *vm, const struct vpmu_monitor_config *config,
		     struct vpmu_error *error)
{
	vm->wakeup = -1;
	pthread_mutex_init(&vm->lock, NULL);
	if (!host_adopt(&vm->config, sizeof(vm->config), config, "monitor", error))
		return false;
	vm->view_ops = find_view_ops(&vm->config);
	if (!vm->config.now_ns || !vm->view_ops || !vm->config.read_memory ||
	    !vm->config.request_update)
		return host_refuse(
			error, "a monitor needs now_ns, registers, read_memory and request_update");
	vm->machine = vpmu_machine_new();
	vm->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return (vm->machine && vm->wakeup >= 0) ||
	       host_refuse(error, "cannot create the monitor: %s", strerror(errno));
}

void monitor_vm_destroy(struct monitor_vm *vm)
{
	vpmu_machine_free(vm->machine);
	close(vm->wakeup);
	pthread_mutex_destroy(&vm->lock);
}

static uint64_t read_clock(void *opaque)
{
	const struct vpmu_monitor_cpu *cpu = opaque;

	return cpu->vm->config.now_ns(cpu->config.opaque);
}

static void survey_source(struct vpmu_monitor_cpu *cpu)
{
	const struct vpmu_source_ops *ops = cpu->config.source_ops;

	for (uint16_t event = 0; event < VPMU_EVENT_LIMIT; event++) {
		struct vpmu_sum as_term = { .terms = { { event, 1 } } };
		enum vpmu_fidelity fidelity = vpmu_sum_fidelity(ops, cpu->config.source, &as_term);

		cpu->takes_terms |= fidelity != VPMU_FIDELITY_ABSENT;
		if (event < VPMU_MAX_EVENTS)
			fidelity = vpmu_source_fidelity(ops, cpu->config.source,
							VPMU_EVENT_BIT(event));
		cpu->fidelity[event] = fidelity;
	}
}

static bool set_up(struct vpmu_monitor_cpu *cpu, const struct vpmu_monitor_cpu_config *given,
		   struct vpmu_error *error)
{
	const struct vpmu_monitor_cpu_config *config = &cpu->config;

	if (!host_adopt(&cpu->config, sizeof(*config), given, "vCPU", error))
		return false;
	cpu->cpu = vpmu_cpu_new(cpu->vm->machine,
				&(struct vpmu_cpu_config){ sizeof(struct vpmu_cpu_config),
							   config->index, config->source_ops,
							   config->source, cpu, read_clock },
				error);
	if (cpu->cpu)
		survey_source(cpu);
	return cpu->cpu;
}

struct vpmu_monitor_cpu *monitor_vm_add_cpu(struct monitor_vm *vm,
					    const struct vpmu_monitor_cpu_config *config,
					    struct vpmu_error *error)
{
	struct vpmu_monitor_cpu *cpu = calloc(1, sizeof(*cpu));

	if (!cpu) {
		host_refuse(error, "out of memory");
		return NULL;
	}
	cpu->vm = vm;
	if (!set_up(cpu, config, error)) {
		free(cpu);
		return NULL;
	}
	pthread_mutex_lock(&vm->lock);
	cpu->next = vm->cpus;
	vm->cpus = cpu;
	if (cpu->config.index >= vm->cpus_ever)
		vm->cpus_ever = cpu->config.index + 1;
	pthread_mutex_unlock(&vm->lock);
	vm->config.request_update(cpu->config.opaque);
	return cpu;
}

void vpmu_emulator_attach(struct vpmu_monitor_cpu *cpu, const struct vpmu_emulator_ops *ops,
			  uint32_t cycle_ticks)
{
	pthread_mutex_lock(&cpu->vm->lock);
	cpu->emulator = ops;
	cpu->cycle_ticks = cycle_ticks;
	pthread_mutex_unlock(&cpu->vm->lock);
}

void vpmu_monitor_free_cpu(struct vpmu_monitor_cpu *cpu)
{
	struct monitor_vm *vm = cpu->vm;
	struct vpmu_monitor_cpu **link = &vm->cpus;

	vpmu_cpu_free(cpu->cpu);
	pthread_mutex_lock(&vm->lock);
	while (*link != cpu)
		link = &(*link)->next;
	*link = cpu->next;
	vm->now_ns = read_clock(cpu);
	pthread_mutex_unlock(&vm->lock);
	/* A reply may have been waiting for it. */
	eventfd_write(vm->wakeup, 1);
	free(cpu->thread);
	free(cpu->scope);
	free(cpu);
}

uint64_t monitor_vm_request_update(struct monitor_vm *vm)
{
	for (const struct vpmu_monitor_cpu *cpu = vm->cpus; cpu; cpu = cpu->next) {
		/* One that is behind has been asked already. */
		if (cpu->generation == vm->generation)
			vm->config.request_update(cpu->config.opaque);
	}
	return ++vm->generation;
}

bool monitor_vm_has_reached(const struct monitor_vm *vm, uint64_t generation)
{
	for (const struct vpmu_monitor_cpu *cpu = vm->cpus; cpu; cpu = cpu->next) {
		if (cpu->generation < generation)
			return false;
	}
	return true;
}

void monitor_vm_end_hold(struct monitor_vm *vm)
{
	if (vm->held && vm->config.resume)
		vm->config.resume(vm->config.opaque);
	vm->held = false;
}

bool monitor_cpu_view(const struct vpmu_monitor_cpu *cpu, const struct linux_layout *layout,
		      struct view *view)
{
	*view = (struct view){ .ops = cpu->vm->view_ops,
			       .config = &cpu->vm->config,
			       .cpu = cpu->config.opaque,
			       .layout = layout,
			       .page_shift = __builtin_ctz(GUEST_PAGE) };
	return view->ops->open(view);
}

void monitor_cpu_update(struct vpmu_monitor_cpu *cpu)
{
	vpmu_cpu_update(cpu->cpu);
	cpu->generation = cpu->vm->generation;
	cpu->vm->now_ns = read_clock(cpu);
}
