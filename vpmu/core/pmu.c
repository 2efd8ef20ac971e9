// SPDX-License-Identifier: MIT
/* A PMU's life: creation, reset and release. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/quirk.h"
#include "core/sized.h"

static bool adopt_config(struct vpmu_config *ours, const struct vpmu_config *theirs)
{
	return ADOPT(ours, theirs, absent_event, NULL) && ours->model && ours->interrupt &&
	       ours->source_ops && ours->source_ops->size >= FIRST_SOURCE_OPS_SIZE;
}

void pmu_enter_reset_state(struct vpmu *pmu)
{
	late_interrupts_clear(pmu);
	counters_clear(pmu);
	memset(pmu->leak_marks, 0, sizeof(pmu->leak_marks));
	pmu->interrupt_lost = false;
	memset(pmu->controls, 0, sizeof(pmu->controls));
	pmu->config.model->family->reset(pmu);
	counters_follow_controls(pmu);
}

int vpmu_new(const struct vpmu_config *config, struct vpmu **pmu)
{
	struct vpmu_config adopted = { 0 };
	struct vpmu *made;

	if (!adopt_config(&adopted, config))
		return -EINVAL;
	made = calloc(1, sizeof(*made));
	if (!made)
		return -ENOMEM;
	made->core = calloc(1, sizeof(*made->core));
	if (!made->core) {
		free(made);
		return -ENOMEM;
	}
	atomic_init(&made->core->users, 1);
	made->config = adopted;
	for (unsigned int i = 0; i < MAX_COUNTERS; i++)
		made->counters[i].channel = NO_CHANNEL;
	pmu_enter_reset_state(made);
	*pmu = made;
	return 0;
}

static void leave_core(struct vpmu *pmu)
{
	if (atomic_fetch_sub(&pmu->core->users, 1) == 1)
		free(pmu->core);
}

void vpmu_join_core(struct vpmu *pmu, struct vpmu *sibling)
{
	atomic_fetch_add(&sibling->core->users, 1);
	leave_core(pmu);
	pmu->core = sibling->core;
	pmu->thread_parity = !sibling->thread_parity;
}

void vpmu_free(struct vpmu *pmu)
{
	if (!pmu)
		return;
	late_interrupts_clear(pmu);
	counters_clear(pmu);
	leave_core(pmu);
	free(pmu);
}

void vpmu_reset(struct vpmu *pmu)
{
	if (!(pmu->quirk_flags & QUIRK_SURVIVES_RESET))
		pmu_enter_reset_state(pmu);
}
