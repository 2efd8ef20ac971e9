// SPDX-License-Identifier: MIT
/* Prints what the perf source makes of this machine's PMU. It needs no KVM. */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <vpmu/host-source.h>

#include "sources/host-pmu.h"

#define ONE(name) VPMU_EVENT_BIT(VPMU_EVENT_##name)

static const struct {
	const char *name;
	uint64_t events;
} sets[] = {
	{ "conditional", ONE(COND_TAKEN) | ONE(COND_NOT_TAKEN) },
	{ "returns", ONE(RETURNS) },
	{ "far", ONE(FAR_BRANCHES) },
	{ "load-uops", ONE(LOADS) | ONE(EXTRA_LOADS) },
	{ "flops", ONE(FLOPS) },
};

static int counts_together(uint64_t events)
{
	struct vpmu_selector both[] = { { events, VPMU_IN_USER }, { events, VPMU_IN_KERNEL } };

	return vpmu_host_counts_together(both, 1) + vpmu_host_counts_together(both, 2);
}

int main(void)
{
	struct host_event event = { PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_TYPE_HARDWARE,
				    .privilege = VPMU_IN_USER };
	const struct vpmu_model *model;
	struct perf_counter alarm;
	struct vpmu_error error;
	struct host_pmu host;
	cpu_set_t affinity;

	if (!host_pmu_enter(&host, &affinity, &error))
		errx(1, "%s", error.message);
	if (perf_counter_open(&alarm, &event, host.kind.pmu, 0, SIGUSR1))
		errx(1, "cannot open a sampling event");
	printf("period=%" PRIu64 "\n", perf_counter_set_period(&alarm, 3));
	printf("branch-counters=%d\n", counts_together(ONE(BRANCHES)));
	printf("ref-cycle-counters=%d\n", counts_together(ONE(REF_CYCLES)));
	for (size_t i = 0; i < sizeof(sets) / sizeof(*sets); i++) {
		if (host_pmu_translate(&host, sets[i].events, &event))
			printf("%s=%#" PRIx64 "\n", sets[i].name, event.config);
	}
	for (size_t i = 0; (model = vpmu_model_at(i)); i++) {
		if (host_pmu_is(&host, model))
			printf("raw-codes-of=%s\n", vpmu_model_info(model)->name);
	}
	return 0;
}
