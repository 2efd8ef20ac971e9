// SPDX-License-Identifier: MIT
/* How many counters the host has to spare. */
#include <unistd.h>
#include <vpmu/host-source.h>

#include "sources/host-pmu.h"

#define MOST_COUNTERS 32

/* Linux admits to a group as many events as an idle PMU could count at once. */
static unsigned int count_present(const struct host_pmu *host, const struct host_event *event)
{
	struct perf_event_attr attr = host_event_attr(event, host->kind.pmu);
	unsigned int count = 0;
	int fds[MOST_COUNTERS];

	attr.pinned = 0;
	for (; count < MOST_COUNTERS; count++) {
		attr.disabled = !count;
		fds[count] = perf_open(&attr, 0, count ? fds[0] : -1);
		if (fds[count] < 0)
			break;
	}
	/* A member that outlived its leader would start counting. */
	for (unsigned int i = count; i--;)
		close(fds[i]);
	return count;
}

static unsigned int count_fitting(const struct host_pmu *host, const struct host_event *events,
				  unsigned int count)
{
	struct perf_counter counters[MOST_COUNTERS] = { 0 };
	unsigned int fitting = 0;

	for (; fitting < count; fitting++) {
		if (perf_counter_open(&counters[fitting], &events[fitting], host->kind.pmu, 0, 0))
			break;
		perf_counter_enable(&counters[fitting]);
		if (!perf_counter_poll(&counters[fitting], false))
			break;
	}
	for (unsigned int i = 0; i < MOST_COUNTERS; i++)
		perf_counter_close(&counters[i]);
	return fitting;
}

bool vpmu_host_survey_counters(unsigned int *present, unsigned int *available,
			       struct vpmu_error *error)
{
	struct host_event branches[MOST_COUNTERS];
	struct host_pmu host;
	cpu_set_t affinity;
	bool usable = host_pmu_enter(&host, &affinity, error);

	if (usable) {
		/* No fixed counter can count these. */
		for (unsigned int i = 0; i < MOST_COUNTERS; i++)
			branches[i] = (struct host_event){ PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
							   PERF_TYPE_HARDWARE,
							   .privilege = host.privileges };
		*present = count_present(&host, branches);
		*available = count_fitting(&host, branches, MOST_COUNTERS);
	}
	host_pmu_leave(&host, &affinity);
	return usable;
}

bool vpmu_host_counts_together(const struct vpmu_selector *selectors, unsigned int count)
{
	struct host_event events[MOST_COUNTERS];
	struct host_pmu host;
	cpu_set_t affinity;
	bool fits = host_pmu_enter(&host, &affinity, NULL) && count <= MOST_COUNTERS;

	for (unsigned int i = 0; fits && i < count; i++) {
		events[i] =
			(struct host_event){ .privilege = selectors[i].filter & host.privileges };
		fits = host_pmu_translate(&host, selectors[i].events, &events[i]);
	}
	fits = fits && count_fitting(&host, events, count) == count;
	host_pmu_leave(&host, &affinity);
	return fits;
}
