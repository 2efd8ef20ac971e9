/* SPDX-License-Identifier: MIT */
/* What the host's own PMU can count for a guest. */
#ifndef VPMU_SOURCES_HOST_PMU_H
#define VPMU_SOURCES_HOST_PMU_H

#include <vpmu/pmu.h>

#include "sources/perf-counter.h"

struct host_pmu {
	const struct vpmu_model *model; /* the one that has its encodings, or NULL */
	uint64_t generic_events; /* those that perf's generic names reach */
};

/* As opposed to there being one that is closed to this process. */
bool host_pmu_is_missing(void);

/* Fails unless the host can count a guest's events, in both its rings, apart from its own. */
bool host_pmu_probe(struct host_pmu *host, struct vpmu_error *error);

/* Finds the one event of the host's that counts just this set. Leaves the privilege alone. */
bool host_pmu_translate(const struct host_pmu *host, uint64_t events, struct host_event *event);

#endif
