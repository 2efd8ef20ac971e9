// SPDX-License-Identifier: MIT
/* A PMU's life: creation, reset and release. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/counter.h"
#include "core/interrupt.h"
#include "core/lifecycle.h"
#include "core/quirk.h"
#include "core/register-file.h"
#include "core/sized.h"

static bool adopt_config(struct vpmu_config *ours, const struct vpmu_config *theirs)
{
	unsigned int sharing;

	if (!ADOPT(ours, theirs, absent_event, NULL) || !ours->model || !ours->interrupt ||
	    !ours->source_ops || ours->source_ops->size < FIRST_SOURCE_OPS_SIZE)
		return false;
	sharing = ours->model->info.sharing_threads;
	return !sharing || (ours->threads_per_core <= sharing && ours->thread < sharing);
}

static bool adopt_recorder(struct vpmu_recorder *ours, const struct vpmu_config *config)
{
	if (!config->recorder || !model_has(config->model, RECORDING))
		return true;
	return ADOPT(ours, config->recorder, describe, NULL) && ours->read && ours->write &&
	       ours->describe;
}

static uint32_t supported_features(const struct vpmu *pmu)
{
	uint64_t slots = VPMU_EVENT_RANGE(VPMU_EVENT_LIGHT_SLOTS, VPMU_EVENT_CORE_BOUND_SLOTS);
	uint32_t features = pmu->config.model->features;

	if (!pmu->recorder.read)
		features &= ~RECORDING;
	if ((features & TOP_DOWN) &&
	    vpmu_source_fidelity(pmu->config.source_ops, pmu->config.source, slots) ==
		    VPMU_FIDELITY_ABSENT)
		features &= ~TOP_DOWN;
	return features;
}

void pmu_enter_reset_state(struct vpmu *pmu)
{
	delayed_interrupts_clear(pmu);
	counters_clear(pmu);
	memset(pmu->leak_marks, 0, sizeof(pmu->leak_marks));
	pmu->interrupt_lost = false;
	memset(pmu->controls, 0, sizeof(pmu->file->controls));
	if (pmu->config.model->family->reset)
		pmu->config.model->family->reset(pmu);
	counters_follow_controls(pmu);
}

int vpmu_new(const struct vpmu_config *config, struct vpmu **pmu)
{
	struct vpmu_config adopted = { 0 };
	struct vpmu_recorder recorder = { 0 };
	struct vpmu *made;
	struct register_file *file;

	if (!adopt_config(&adopted, config) || !adopt_recorder(&recorder, &adopted))
		return -EINVAL;
	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->core = calloc(1, sizeof(*made->core));
	file = made->core ? register_file_new() : NULL;
	if (!file) {
		free(made->core);
		free(made);
		return -ENOMEM;
	}
	atomic_init(&made->core->users, 1);
	made->config = adopted;
	made->recorder = recorder;
	made->features = supported_features(made);
	made->counter_count = model_counters_with(adopted.model, made->features);
	made->thread = adopted.model->info.sharing_threads ? adopted.thread : 0;
	for (unsigned int i = 0; i < MAX_COUNTERS; i++)
		made->inputs[i].channel = NO_CHANNEL;
	register_file_join(made, file);
	pmu_enter_reset_state(made);
	*pmu = made;
	return 0;
}

static void leave_core(struct vpmu *pmu)
{
	if (atomic_fetch_sub(&pmu->core->users, 1) == 1)
		free(pmu->core);
}

static bool share_registers(struct vpmu *pmu, const struct vpmu *sibling)
{
	struct register_file *own = pmu->file;

	if (pmu->config.model != sibling->config.model || !register_file_join(pmu, sibling->file))
		return false;
	register_file_leave(own, pmu->thread);
	pmu_enter(pmu);
	counters_follow_controls(pmu);
	pmu_leave(pmu);
	return true;
}

bool vpmu_join_core(struct vpmu *pmu, struct vpmu *sibling)
{
	if ((pmu->config.model->info.sharing_threads ||
	     sibling->config.model->info.sharing_threads) &&
	    !share_registers(pmu, sibling))
		return false;
	atomic_fetch_add(&sibling->core->users, 1);
	leave_core(pmu);
	pmu->core = sibling->core;
	pmu->thread_parity = !sibling->thread_parity;
	return true;
}

void vpmu_free(struct vpmu *pmu)
{
	if (!pmu)
		return;
	/* A sibling keeps what this thread has counted, and hears of any overflow in due course. */
	pmu_enter(pmu);
	counters_catch_up(pmu, UINT32_MAX);
	delayed_interrupts_clear(pmu);
	inputs_close(pmu);
	pmu_leave(pmu);
	register_file_leave(pmu->file, pmu->thread);
	leave_core(pmu);
	free(pmu);
}

void vpmu_reset(struct vpmu *pmu)
{
	if (pmu->quirk_flags & QUIRK_SURVIVES_RESET)
		return;
	pmu_enter_stopped(pmu);
	pmu_enter_reset_state(pmu);
	pmu_leave(pmu);
}
