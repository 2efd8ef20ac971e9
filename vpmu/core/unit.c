// SPDX-License-Identifier: MIT
/* A set of registers, the threads that use it, and when those must meet. */
#include <stdlib.h>
#include <vpmu/shared.h>

#include "core/pmu.h"

static bool is_shared(const struct vpmu *pmu)
{
	return pmu->config.model->info.sharing_threads;
}

struct unit *unit_new(void)
{
	struct unit *unit = calloc(1, sizeof(*unit));

	if (unit)
		pthread_mutex_init(&unit->lock, NULL);
	return unit;
}

bool unit_join(struct vpmu *pmu, struct unit *unit)
{
	bool seated;

	pthread_mutex_lock(&unit->lock);
	seated = !unit->threads[pmu->thread];
	if (seated) {
		unit->threads[pmu->thread] = pmu;
		unit->present |= (uint32_t)BIT(pmu->thread);
		unit->reach = unit->present;
		pmu->unit = unit;
		pmu->controls = unit->controls;
	}
	pthread_mutex_unlock(&unit->lock);
	return seated;
}

void unit_leave(struct unit *unit, unsigned int thread)
{
	bool last;

	pthread_mutex_lock(&unit->lock);
	unit->threads[thread] = NULL;
	unit->present &= (uint32_t)~BIT(thread);
	last = !unit->present;
	pthread_mutex_unlock(&unit->lock);
	if (last) {
		pthread_mutex_destroy(&unit->lock);
		free(unit);
	}
}

void pmu_enter(const struct vpmu *pmu)
{
	struct unit *unit = pmu->unit;

	if (!is_shared(pmu))
		return;
	pthread_mutex_lock(&unit->lock);
	unit->reach = unit->meeting || !pmu->config.request_meeting ? unit->present :
								      (uint32_t)BIT(pmu->thread);
}

void pmu_enter_stopped(const struct vpmu *pmu)
{
	pmu_enter(pmu);
	pmu->unit->reach = pmu->unit->present;
}

/* The callbacks may take the embedder's locks, under which it may enter: so unlock first. */
void pmu_leave(const struct vpmu *pmu)
{
	struct unit *unit = pmu->unit;
	struct vpmu *owed[MAX_SHARING_THREADS];
	size_t count = 0;

	for_each_bit(thread, unit->reach) {
		if (unit->threads[thread]->interrupts_owed)
			owed[count++] = unit->threads[thread];
	}
	if (is_shared(pmu))
		pthread_mutex_unlock(&unit->lock);
	for (size_t i = 0; i < count; i++) {
		while (owed[i]->interrupts_owed) {
			owed[i]->interrupts_owed--;
			owed[i]->config.interrupt(owed[i]->config.opaque);
		}
	}
}

static uint32_t out_of_reach(const struct vpmu *pmu)
{
	return pmu->unit->present & ~pmu->unit->reach;
}

bool counters_concern_sibling(const struct vpmu *pmu, uint32_t counters)
{
	uint32_t involved = counters;

	if (!out_of_reach(pmu))
		return false;
	for_each_bit(counter, counters)
		involved |= counter_wanted_setup(pmu, counter).linked;
	for_each_bit(thread, out_of_reach(pmu)) {
		for_each_bit(counter, involved) {
			struct counter_setup setup =
				counter_wanted_setup(pmu->unit->threads[thread], counter);

			if (setup.enabled || setup.interrupts)
				return true;
		}
	}
	return false;
}

bool access_needs_meeting(struct vpmu *pmu, struct reg_ref reg, const uint64_t *written)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t *control, before;
	uint32_t counters;
	bool needed;

	if (!out_of_reach(pmu))
		return false;
	if (pmu->awaits_meeting || !model->family->counters_behind)
		return true;
	counters = model->family->counters_behind(model, reg);
	if (counters_concern_sibling(pmu, counters))
		return true;
	if (!written || reg.row->storage != STORAGE_CONTROL)
		return false;

	control = &pmu->controls[reg_slot(model, reg)];
	before = *control;
	*control = *written;
	needed = counters_concern_sibling(pmu, counters);
	*control = before;
	return needed;
}

void vpmu_begin_meeting(struct vpmu *pmu)
{
	struct unit *unit = pmu->unit;

	pmu_enter_stopped(pmu);
	unit->meeting = true;
	for_each_bit(thread, unit->present)
		unit->threads[thread]->awaits_meeting = false;
	counters_catch_up(pmu, UINT32_MAX);
	counters_report_overflows(pmu);
	pmu_leave(pmu);
}

void vpmu_end_meeting(struct vpmu *pmu)
{
	pmu_enter(pmu);
	pmu->unit->meeting = false;
	pmu_leave(pmu);
}
