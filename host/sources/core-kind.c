// SPDX-License-Identifier: MIT
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#include "sources/core-kind.h"
#include "sources/core-topology.h"

static const char *const fastest_first[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };

static bool read_kind(const char *name, struct core_kind *kind)
{
	char path[64], number[16];
	FILE *file;
	bool known;

	snprintf(path, sizeof(path), PMU_DIRECTORY "%s/type", name);
	file = fopen(path, "re");
	if (!file)
		return false;
	known = fgets(number, sizeof(number), file);
	fclose(file);
	kind->pmu = known ? (uint32_t)strtoul(number, NULL, 10) : 0;
	snprintf(path, sizeof(path), PMU_DIRECTORY "%s/cpus", name);
	return known && read_cpu_list(path, &kind->cpus);
}

struct core_kind core_kind_settle(void)
{
	struct core_kind kind = { .hybrid = true };
	bool hybrid = false;
	cpu_set_t allowed;

	for (size_t i = 0; i < sizeof(fastest_first) / sizeof(*fastest_first); i++) {
		if (!read_kind(fastest_first[i], &kind))
			continue;
		hybrid = true;
		if (!read_affinity(0, &allowed, NULL))
			break;
		CPU_AND(&allowed, &allowed, &kind.cpus);
		if (CPU_COUNT(&allowed) && !sched_setaffinity(0, sizeof(allowed), &allowed))
			return kind;
	}
	/* If it is hybrid, this never holds. */
	return (struct core_kind){ .hybrid = hybrid, .pmu = PERF_TYPE_RAW };
}

bool core_kind_holds(const struct core_kind *kind)
{
	cpu_set_t allowed, within;

	if (!kind->hybrid)
		return true;
	if (!read_affinity(0, &allowed, NULL))
		return false;
	CPU_AND(&within, &allowed, &kind->cpus);
	return CPU_EQUAL(&within, &allowed);
}
