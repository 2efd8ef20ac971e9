// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "core/register-file.h"

static bool is_shared(const struct vpmu *pmu)
{
	return pmu->config.model->info.sharing_threads;
}

struct register_file *register_file_new(void)
{
	struct register_file *file = calloc(1, sizeof(*file));

	if (file)
		pthread_mutex_init(&file->lock, NULL);
	return file;
}

bool register_file_join(struct vpmu *pmu, struct register_file *file)
{
	bool seated;

	pthread_mutex_lock(&file->lock);
	seated = !file->threads[pmu->thread];
	if (seated) {
		file->threads[pmu->thread] = pmu;
		file->present |= (uint32_t)BIT(pmu->thread);
		file->reachable = file->present;
		pmu->file = file;
		pmu->controls = file->controls;
	}
	pthread_mutex_unlock(&file->lock);
	return seated;
}

void register_file_leave(struct register_file *file, unsigned int thread)
{
	bool last;

	pthread_mutex_lock(&file->lock);
	file->threads[thread] = NULL;
	file->present &= (uint32_t)~BIT(thread);
	last = !file->present;
	pthread_mutex_unlock(&file->lock);
	if (last) {
		pthread_mutex_destroy(&file->lock);
		free(file);
	}
}

void pmu_enter(const struct vpmu *pmu)
{
	struct register_file *file = pmu->file;

	if (!is_shared(pmu))
		return;
	pthread_mutex_lock(&file->lock);
	file->reachable = file->all_stopped || !pmu->config.request_meeting ?
				  file->present :
				  (uint32_t)BIT(pmu->thread);
}

void pmu_enter_stopped(const struct vpmu *pmu)
{
	pmu_enter(pmu);
	pmu->file->reachable = pmu->file->present;
}

/* The callbacks may take the embedder's locks, under which it may enter: so unlock first. */
void pmu_leave(const struct vpmu *pmu)
{
	struct register_file *file = pmu->file;
	struct vpmu *owed[MAX_SHARING_THREADS];
	size_t count = 0;

	for_each_bit(thread, file->reachable) {
		if (file->threads[thread]->interrupts_owed)
			owed[count++] = file->threads[thread];
	}
	if (is_shared(pmu))
		pthread_mutex_unlock(&file->lock);
	for (size_t i = 0; i < count; i++) {
		while (owed[i]->interrupts_owed) {
			owed[i]->interrupts_owed--;
			owed[i]->config.interrupt(owed[i]->config.opaque);
		}
	}
}

static uint32_t unreachable_threads(const struct vpmu *pmu)
{
	return pmu->file->present & ~pmu->file->reachable;
}

bool counters_concern_sibling(const struct vpmu *pmu, uint32_t counters)
{
	uint32_t involved = counters;

	if (!unreachable_threads(pmu))
		return false;
	for_each_bit(counter, counters)
		involved |= counter_wanted_setup(pmu, counter).linked;
	for_each_bit(thread, unreachable_threads(pmu)) {
		for_each_bit(counter, involved) {
			struct counter_setup setup =
				counter_wanted_setup(pmu->file->threads[thread], counter);

			if (setup.enabled || setup.interrupts)
				return true;
		}
	}
	return false;
}

bool access_concerns_sibling(struct vpmu *pmu, struct reg_ref reg, const uint64_t *written)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t *control, before;
	uint32_t counters;
	bool needed;

	if (!unreachable_threads(pmu))
		return false;
	if (pmu->awaits_stop || !model->family->counters_behind)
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
