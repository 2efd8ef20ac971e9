// SPDX-License-Identifier: MIT
#include <string.h>

#include "monitor/census.h"
#include "monitor/probes.h"
#include "monitor/scope.h"

void probes_set(struct monitor_vm *vm, const struct linux_layout *layout)
{
	/* They differ after a reboot. */
	if (vm->probe_users++ || !memcmp(&vm->probed, layout, sizeof(*layout)))
		return;
	vm->probed = *layout;
	vm->config.set_probes(vm->config.opaque, layout->probes,
			      layout->probes[PROBE_MAP] ? PROBES : PROBE_MAP);
}

void probes_release(struct monitor_vm *vm)
{
	vm->probe_users--;
}

static void pass_on(struct vpmu_monitor_cpu *cpu, enum linux_probe probe,
		    const struct vpmu_task *task, const struct view *view)
{
	if (cpu->census && probe != PROBE_MAP)
		census_probe(cpu, probe, task);
	if (cpu->scope)
		scope_probe(cpu, probe, task, view);
}

static void switch_to(struct vpmu_monitor_cpu *cpu, const struct vpmu_task *task)
{
	/* This may take the old task's last sample. */
	vpmu_cpu_switch(cpu->cpu, task);
	cpu->task = task->key;
	pass_on(cpu, PROBE_SWITCH, task, NULL);
}

void vpmu_monitor_probe(struct vpmu_monitor_cpu *cpu, unsigned int probe)
{
	struct vpmu_task task;
	struct view view;

	if (!monitor_cpu_view(cpu, &cpu->vm->probed, &view))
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
	pass_on(cpu, probe, &task, &view);
}
