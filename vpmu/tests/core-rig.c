// SPDX-License-Identifier: MIT
#include "core-rig.h"

#include <vpmu/shared.h>

static void note_request(void *opaque)
{
	((struct core_thread *)opaque)->wants_meeting = true;
}

void core_start(struct core *core, const char *model, unsigned int threads, bool meetings)
{
	*core = (struct core){ .count = threads };
	for (unsigned int i = 0; i < threads; i++) {
		struct rig *rig = &core->threads[i].rig;
		struct vpmu_config config = rig_config(rig, vpmu_model_find(model));

		config.threads_per_core = threads;
		config.thread = i;
		config.request_meeting = meetings ? note_request : NULL;
		rig_start_with(rig, &config);
		require(!i || vpmu_join_core(rig->pmu, core->threads[0].rig.pmu), "join thread", i);
	}
}

void core_stop(struct core *core)
{
	for (unsigned int i = 0; i < core->count; i++) {
		vpmu_context_unref(core->threads[i].context);
		vpmu_cpu_free(core->threads[i].cpu);
		vpmu_machine_free(core->threads[i].machine);
	}
	vpmu_driver_free(core->driver);
	for (unsigned int i = 0; i < core->count; i++)
		rig_stop(&core->threads[i].rig);
}

static void begin_meeting(struct core *core)
{
	core->meetings++;
	core->threads[0].wants_meeting = core->threads[1].wants_meeting = false;
	vpmu_begin_meeting(core->threads[0].rig.pmu);
}

uint64_t core_read(struct core *core, unsigned int thread, enum vpmu_space space, uint32_t address)
{
	struct vpmu *pmu = core->threads[thread].rig.pmu;
	uint64_t value = 0;
	enum vpmu_access result = vpmu_guest_read(pmu, space, address, &value);

	if (result == VPMU_ACCESS_NEEDS_MEETING) {
		begin_meeting(core);
		result = vpmu_guest_read(pmu, space, address, &value);
		vpmu_end_meeting(pmu);
	}
	require(result == VPMU_ACCESS_OK, "read", address);
	return value;
}

enum vpmu_access core_write(struct core *core, unsigned int thread, enum vpmu_space space,
			    uint32_t address, uint64_t value)
{
	struct vpmu *pmu = core->threads[thread].rig.pmu;
	enum vpmu_access result = vpmu_guest_write(pmu, space, address, value);

	if (result == VPMU_ACCESS_NEEDS_MEETING) {
		begin_meeting(core);
		result = vpmu_guest_write(pmu, space, address, value);
		vpmu_end_meeting(pmu);
	}
	return result;
}

void core_retire(struct core *core, unsigned int thread, uint32_t place, enum vpmu_event event,
		 uint64_t count)
{
	while (count) {
		count -= retire_some(&core->threads[thread].rig, place, event, count);
		if (core->threads[thread].wants_meeting) {
			begin_meeting(core);
			vpmu_end_meeting(core->threads[0].rig.pmu);
		}
		for (unsigned int i = 0; core->driver && i < core->count; i++) {
			if (core->threads[i].handled == core->threads[i].rig.interrupts)
				continue;
			core->threads[i].handled = core->threads[i].rig.interrupts;
			vpmu_driver_interrupt(core->driver, i);
		}
	}
}

static uint64_t read_register(void *core, unsigned int thread, enum vpmu_space space,
			      uint32_t address)
{
	return core_read(core, thread, space, address);
}

static void write_register(void *core, unsigned int thread, enum vpmu_space space, uint32_t address,
			   uint64_t value)
{
	require(core_write(core, thread, space, address, value) == VPMU_ACCESS_OK, "write",
		address);
}

static uint64_t read_clock(void *core)
{
	return ((struct core *)core)->now_ns;
}

static void count_notice(void *core, const char *line)
{
	((struct core *)core)->notices += *line != '\0';
}

static bool count_sample(void *thread, const struct vpmu_overflow *overflow)
{
	((struct core_thread *)thread)->samples += overflow->period == -overflow->last_reset;
	return true;
}

void core_start_driven(struct core *core, const char *model, unsigned int threads,
		       enum vpmu_context_mode mode)
{
	struct vpmu_driver_config driver = { sizeof(driver), threads,	    vpmu_model_find(model),
					     core,	     read_register, write_register,
					     read_clock,     count_notice };

	core_start(core, model, threads, false);
	core->driver = vpmu_driver_new(&driver, NULL);
	require(core->driver, "make a driver for threads:", threads);
	for (unsigned int i = 0; i < threads; i++) {
		struct core_thread *thread = &core->threads[i];
		struct vpmu_cpu_config cpu = { sizeof(cpu),
					       0,
					       vpmu_driver_ops(),
					       vpmu_driver_source(core->driver, i),
					       core,
					       read_clock };
		struct vpmu_context_config context = { .size = sizeof(context),
						       .mode = mode,
						       .model = driver.model,
						       .opaque = thread,
						       .sample = count_sample };

		thread->machine = vpmu_machine_new();
		thread->cpu = vpmu_cpu_new(thread->machine, &cpu, NULL);
		thread->context = vpmu_context_new(&context, NULL);
		require(thread->cpu && thread->context, "make a context for thread", i);
	}
}

void core_program(struct core *core, unsigned int thread, unsigned int number, uint64_t events,
		  uint32_t filter)
{
	struct vpmu_pmc pmc = { .size = sizeof(pmc),
				.pmd = number,
				.selector = { events,
					      filter | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY } };

	require(vpmu_context_write_pmc(core->threads[thread].context, 0, number, &pmc, NULL),
		"write PMC", number);
}

void core_measure(struct core *core, unsigned int number)
{
	struct core_thread *thread = &core->threads[number];

	require(vpmu_context_attach(thread->context, thread->machine, 0, 0, NULL) &&
			vpmu_context_start(thread->context, 0, 0, NULL),
		"start the context of thread", number);
	vpmu_cpu_update(thread->cpu);
}

bool core_reading(struct core *core, unsigned int thread, unsigned int number,
		  struct vpmu_reading *reading)
{
	*reading = (struct vpmu_reading){ .size = sizeof(*reading) };
	vpmu_cpu_update(core->threads[thread].cpu);
	return vpmu_context_read(core->threads[thread].context, 0, number, VPMU_ALL_CPUS, reading,
				 NULL);
}

uint64_t core_count(struct core *core, unsigned int thread, unsigned int number)
{
	struct vpmu_reading reading;

	require(core_reading(core, thread, number, &reading), "read PMD", number);
	return reading.count;
}
