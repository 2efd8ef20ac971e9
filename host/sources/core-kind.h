/* SPDX-License-Identifier: MIT */
/* A hybrid CPU has a PMU for each kind of core, and a perf event counts on only one of them. */
#ifndef VPMU_SOURCES_CORE_KIND_H
#define VPMU_SOURCES_CORE_KIND_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define PMU_DIRECTORY "/sys/bus/event_source/devices/"

struct core_kind {
	bool hybrid;
	uint32_t pmu; /* perf's number for it */
	cpu_set_t cpus; /* if hybrid */
};

/* Chooses the fastest kind that the calling thread may run on, and keeps the thread there. */
struct core_kind core_kind_settle(void);

/* Whether the calling thread is still kept there. Its affinity is anybody's to change. */
bool core_kind_holds(const struct core_kind *kind);

#endif
