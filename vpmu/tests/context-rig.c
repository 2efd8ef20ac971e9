// SPDX-License-Identifier: MIT
#include "context-rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void insist(bool done, const struct vpmu_error *error)
{
	if (!done) {
		fprintf(stderr, "refused: %s\n", error->message);
		abort();
	}
}

static void keep(struct vm *vm, unsigned int index, const struct vpmu_overflow *overflow)
{
	if (index >= KEPT_OVERFLOWS)
		return;
	vm->kept[index].overflow = *overflow;
	memcpy(vm->kept[index].recorded, overflow->recorded,
	       overflow->recorded_count * sizeof(uint64_t));
}

static bool take_sample(void *opaque, const struct vpmu_overflow *overflow)
{
	struct vm *vm = opaque;
	unsigned int index = __atomic_fetch_add(&vm->samples, 1, __ATOMIC_RELAXED);

	keep(vm, index, overflow);
	return index + 1 != vm->room;
}

static void take_notice(void *opaque, const struct vpmu_overflow *overflow)
{
	struct vm *vm = opaque;

	keep(vm, vm->samples + vm->notices++, overflow);
}

static uint64_t read_clock(void *opaque)
{
	return ((struct vm_cpu *)opaque)->now_ns;
}

void vm_start(struct vm *vm, enum vpmu_context_mode mode)
{
	struct vpmu_error error = { "out of memory" };

	*vm = (struct vm){ .machine = vpmu_machine_new() };
	insist(vm->machine, &error);
	for (unsigned int i = 0; i < VM_CPUS; i++) {
		struct vm_cpu *cpu = &vm->cpus[i];
		struct vpmu_cpu_config config = { .size = sizeof(config),
						  .index = i,
						  .source_ops = vpmu_tally_ops(),
						  .opaque = cpu,
						  .now_ns = read_clock };

		rig_start(&cpu->rig, vpmu_model_find("skylake"));
		/* The guest has been up for a while. */
		cpu->now_ns = 1000000;
		config.source = cpu->rig.tally;
		cpu->cpu = vpmu_cpu_new(vm->machine, &config, &error);
		insist(cpu->cpu, &error);
	}
	vm->config = (struct vpmu_context_config){ .size = sizeof(vm->config),
						   .mode = mode,
						   .opaque = vm,
						   .sample = take_sample,
						   .notify = take_notice };
	vm->context = vpmu_context_new(&vm->config, &error);
	insist(vm->context, &error);
}

void vm_stop(struct vm *vm)
{
	vpmu_context_unref(vm->context);
	for (unsigned int i = 0; i < VM_CPUS; i++) {
		vpmu_cpu_free(vm->cpus[i].cpu);
		rig_stop(&vm->cpus[i].rig);
	}
	vpmu_machine_free(vm->machine);
}

void vm_update(struct vm *vm)
{
	for (unsigned int i = 0; i < VM_CPUS; i++)
		vpmu_cpu_update(vm->cpus[i].cpu);
}

void vm_program(struct vm *vm, uint16_t set, unsigned int number, unsigned int event)
{
	struct vpmu_pmc pmc = { .size = sizeof(pmc),
				.pmd = number,
				.selector = { BIT64(event), EVERYWHERE } };
	struct vpmu_error error;

	insist(vpmu_context_write_pmc(vm->context, set, number, &pmc, &error), &error);
}

void vm_configure(struct vm *vm, uint16_t set, unsigned int number, struct vpmu_pmd_config config)
{
	struct vpmu_error error;

	config.size = sizeof(config);
	insist(vpmu_context_configure_pmd(vm->context, set, number, &config, &error) &&
		       vpmu_context_write_pmd(vm->context, set, number, config.short_reset, &error),
	       &error);
}

void vm_add_set(struct vm *vm, uint16_t set, struct vpmu_set_config config)
{
	struct vpmu_error error;

	config.size = sizeof(config);
	insist(vpmu_context_add_set(vm->context, set, &config, &error), &error);
}

void vm_measure(struct vm *vm, uint32_t id, uint32_t flags)
{
	struct vpmu_error error;

	insist(vpmu_context_attach(vm->context, vm->machine, id, flags, &error) &&
		       vpmu_context_start(vm->context, VPMU_CURRENT_SET, 0, &error),
	       &error);
	vm_update(vm);
}

struct vpmu_reading vm_read(struct vm *vm, uint16_t set, unsigned int number, int cpu)
{
	struct vpmu_reading reading = { .size = sizeof(reading) };
	struct vpmu_error error;

	vm_update(vm);
	insist(vpmu_context_read(vm->context, set, number, cpu, &reading, &error), &error);
	return reading;
}

uint64_t vm_count(struct vm *vm, uint16_t set, unsigned int number)
{
	return vm_read(vm, set, number, VPMU_ALL_CPUS).count;
}

void vm_retire(struct vm *vm, unsigned int cpu, uint64_t instructions)
{
	retire(&vm->cpus[cpu].rig, USER, VPMU_EVENT_INSTRUCTIONS, instructions);
}

void vm_run_for(struct vm *vm, unsigned int index, uint64_t ns)
{
	struct vm_cpu *cpu = &vm->cpus[index];

	while (ns--) {
		retire(&cpu->rig, USER, VPMU_EVENT_BRANCHES, 1);
		vm_retire(vm, index, 3);
		if (++cpu->now_ns >= vpmu_cpu_next_update(cpu->cpu))
			vpmu_cpu_update(cpu->cpu);
	}
}

struct vpmu_task thread(uint32_t pid, uint32_t tid)
{
	return (struct vpmu_task){ UINT64_C(0x1000) * tid, pid, tid };
}

void vm_switch(struct vm *vm, unsigned int cpu, uint32_t pid, uint32_t tid)
{
	struct vpmu_task task = thread(pid, tid);

	vpmu_cpu_switch(vm->cpus[cpu].cpu, &task);
}

void vm_fork(struct vm *vm, unsigned int cpu, uint32_t pid, uint32_t tid)
{
	struct vpmu_task task = thread(pid, tid);

	vpmu_cpu_fork(vm->cpus[cpu].cpu, &task);
}
