// SPDX-License-Identifier: MIT
/* The monitor's part on the vCPUs' threads. */
#include <stdlib.h>
#include <sys/eventfd.h>

#include "monitor/monitor.h"
#include "sources/config.h"
#include "sources/error.h"

static uint64_t read_clock(void *opaque)
{
	const struct vpmu_monitor_cpu *cpu = opaque;

	return cpu->monitor->config.now_ns(cpu->config.opaque);
}

static bool set_up(struct vpmu_monitor_cpu *cpu, const struct vpmu_monitor_cpu_config *given,
		   struct vpmu_error *error)
{
	const struct vpmu_monitor_cpu_config *config = &cpu->config;

	if (!host_adopt(&cpu->config, sizeof(*config), given, "vCPU", error))
		return false;
	cpu->cpu = vpmu_cpu_new(cpu->monitor->machine,
				&(struct vpmu_cpu_config){ sizeof(struct vpmu_cpu_config),
							   config->index, config->source_ops,
							   config->source, cpu, read_clock },
				error);
	for (int event = 0; cpu->cpu && event < VPMU_MAX_EVENTS; event++)
		cpu->fidelity[event] = vpmu_source_fidelity(config->source_ops, config->source,
							    VPMU_EVENT_BIT(event));
	return cpu->cpu;
}

struct vpmu_monitor_cpu *vpmu_monitor_add_cpu(struct vpmu_monitor *monitor,
					      const struct vpmu_monitor_cpu_config *config,
					      struct vpmu_error *error)
{
	struct vpmu_monitor_cpu *cpu = calloc(1, sizeof(*cpu));

	if (!cpu) {
		host_refuse(error, "out of memory");
		return NULL;
	}
	cpu->monitor = monitor;
	if (!set_up(cpu, config, error)) {
		free(cpu);
		return NULL;
	}
	pthread_mutex_lock(&monitor->lock);
	cpu->next = monitor->cpus;
	monitor->cpus = cpu;
	if (cpu->config.index >= monitor->cpus_ever)
		monitor->cpus_ever = cpu->config.index + 1;
	pthread_mutex_unlock(&monitor->lock);
	monitor->config.request_update(cpu->config.opaque);
	return cpu;
}

void vpmu_monitor_free_cpu(struct vpmu_monitor_cpu *cpu)
{
	struct vpmu_monitor *monitor = cpu->monitor;
	struct vpmu_monitor_cpu **link = &monitor->cpus;

	vpmu_cpu_free(cpu->cpu);
	pthread_mutex_lock(&monitor->lock);
	while (*link != cpu)
		link = &(*link)->next;
	*link = cpu->next;
	monitor->now_ns = read_clock(cpu);
	pthread_mutex_unlock(&monitor->lock);
	/* A round may have been waiting for it. */
	eventfd_write(monitor->wakeup, 1);
	free(cpu);
}

uint64_t start_round(struct vpmu_monitor *monitor)
{
	for (const struct vpmu_monitor_cpu *cpu = monitor->cpus; cpu; cpu = cpu->next) {
		/* One that is behind has been asked already. */
		if (cpu->round == monitor->round)
			monitor->config.request_update(cpu->config.opaque);
	}
	return ++monitor->round;
}

bool round_is_done(const struct vpmu_monitor *monitor, uint64_t round)
{
	for (const struct vpmu_monitor_cpu *cpu = monitor->cpus; cpu; cpu = cpu->next) {
		if (cpu->round < round)
			return false;
	}
	return true;
}

bool view_from(const struct vpmu_monitor_cpu *cpu, const struct linux_layout *layout,
	       struct view *view)
{
	*view = (struct view){ .ops = cpu->monitor->view_ops,
			       .config = &cpu->monitor->config,
			       .cpu = cpu->config.opaque,
			       .layout = layout,
			       .page_shift = __builtin_ctz(GUEST_PAGE) };
	return view->ops->open(view);
}

void vpmu_monitor_update(struct vpmu_monitor_cpu *cpu)
{
	struct vpmu_monitor *monitor = cpu->monitor;

	pthread_mutex_lock(&monitor->lock);
	vpmu_cpu_update(cpu->cpu);
	cpu->round = monitor->round;
	monitor->now_ns = read_clock(cpu);
	for (int i = 0; i < MAX_CLIENTS; i++) {
		if (!monitor->clients[i])
			continue;
		measurement_diagnose(monitor->clients[i], cpu);
		client_run_errand(monitor->clients[i], cpu);
	}
	pthread_mutex_unlock(&monitor->lock);
	eventfd_write(monitor->wakeup, 1);
}

static void switch_to(struct vpmu_monitor_cpu *cpu, const struct vpmu_task *task)
{
	/* This may take the old task's last sample. */
	vpmu_cpu_switch(cpu->cpu, task);
	cpu->task = task->key;
}

void vpmu_monitor_probe(struct vpmu_monitor_cpu *cpu, unsigned int probe)
{
	struct vpmu_task task;
	struct view view;

	if (!view_from(cpu, &cpu->monitor->probed, &view))
		return;
	if (probe == PROBE_SWITCH) {
		/* __switch_to(previous, next) */
		task = linux_task(&view, view.general[view.ops->arguments[1]]);
		switch_to(cpu, &task);
		return;
	}
	/* The vCPU may not have switched since the probes were set. */
	task = linux_task(&view, linux_current(&view));
	switch_to(cpu, &task);
	if (probe == PROBE_FORK) {
		/* wake_up_new_task(child) */
		task = linux_task(&view, view.general[view.ops->arguments[0]]);
		vpmu_cpu_fork(cpu->cpu, &task);
	} else if (probe == PROBE_EXEC) {
		vpmu_cpu_exec(cpu->cpu);
	} else if (probe == PROBE_EXIT) {
		vpmu_cpu_exit(cpu->cpu);
	}
}
