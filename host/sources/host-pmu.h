/* SPDX-License-Identifier: MIT */
/* What the host's own PMU can count for a guest. */
#ifndef VPMU_SOURCES_HOST_PMU_H
#define VPMU_SOURCES_HOST_PMU_H

#include <vpmu/pmu.h>

#include "sources/core-kind.h"
#include "sources/perf-counter.h"

#define OPEN_THE_COUNTERS "sudo sysctl kernel.perf_event_paranoid=1"

struct host_pmu {
	struct core_kind kind;
	enum vpmu_vendor vendor;
	unsigned int family, model;
	uint32_t
		privileges; /* that this process may count in; 0 if the counters are closed to it */
	uint32_t generic_events; /* a bit for each of perf's that the host has */
	uint64_t mispredictions; /* the set that perf's branch-misses counts here */
};

/* As opposed to there being one that is closed to this process. */
bool host_pmu_is_missing(void);
bool host_pmu_is_closed(void);

/*
 * Fails unless the host can count a guest's events apart from its own. On a hybrid CPU it narrows
 * the calling thread's affinity, which host_pmu_leave() puts back, whether it failed or not.
 */
bool host_pmu_enter(struct host_pmu *host, cpu_set_t *affinity, struct vpmu_error *error);
void host_pmu_leave(const struct host_pmu *host, const cpu_set_t *affinity);

/* Finds the one event of the host's that counts just this set. Leaves the privilege alone. */
bool host_pmu_translate(const struct host_pmu *host, uint64_t events, struct host_event *event);

/* Whether the model's codes mean the same here. */
bool host_pmu_is(const struct host_pmu *host, const struct vpmu_model *model);

/* Why an event did not open, and the cure if there is one. @cause is an errno. */
const char *host_pmu_explain(int cause);
/* Returns false, with that as the reason for having no source. */
bool host_pmu_refuse(int cause, struct vpmu_error *error);

#endif
