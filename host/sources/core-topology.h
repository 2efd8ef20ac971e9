/* SPDX-License-Identifier: MIT */
/* Which of the host's CPUs are threads of one core. */
#ifndef VPMU_SOURCES_CORE_TOPOLOGY_H
#define VPMU_SOURCES_CORE_TOPOLOGY_H

#include <sched.h>
#include <vpmu/pmu.h>

/* A core goes by the number of its first thread, so that all processes agree on it. */
struct topology {
	cpu_set_t cpus; /* the rest is about these alone */
	uint16_t core_of[CPU_SETSIZE];
	unsigned int most_threads; /* in one core, be they among the CPUs or not */
};

bool topology_read(struct topology *topology, const char *directory, const cpu_set_t *cpus,
		   struct vpmu_error *error);

/* Goes round and round the cores. Any number will do for @core. */
unsigned int topology_next_core(const struct topology *topology, unsigned int core);

cpu_set_t topology_threads(const struct topology *topology, unsigned int core);

/* From a file of sysfs. Fails, with errno, if it cannot be opened. A bad list is empty. */
bool read_cpu_list(const char *path, cpu_set_t *cpus);

/* The CPUs that a thread may run on. */
bool read_affinity(pid_t thread, cpu_set_t *cpus, struct vpmu_error *error);

#endif
