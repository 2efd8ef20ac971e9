// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sources/core-topology.h"
#include "sources/error.h"

static bool parse_cpu(char **text, unsigned long *cpu)
{
	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, text, 10);
	return *cpu < CPU_SETSIZE;
}

/* As in "0-1,8-9". */
static bool parse_cpu_list(char *text, cpu_set_t *cpus)
{
	CPU_ZERO(cpus);
	for (;; text++) {
		unsigned long first, last;

		if (!parse_cpu(&text, &first))
			return false;
		last = first;
		if (*text == '-') {
			text++;
			if (!parse_cpu(&text, &last) || last < first)
				return false;
		}
		for (; first <= last; first++)
			CPU_SET(first, cpus);
		if (*text != ',')
			return !*text || *text == '\n';
	}
}

bool read_cpu_list(const char *path, cpu_set_t *cpus)
{
	FILE *file = fopen(path, "re");
	char line[256];

	if (!file)
		return false;
	if (!fgets(line, sizeof(line), file) || !parse_cpu_list(line, cpus))
		CPU_ZERO(cpus);
	fclose(file);
	return true;
}

static bool read_siblings(const char *directory, unsigned int cpu, cpu_set_t *siblings,
			  struct vpmu_error *error)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/cpu%u/topology/thread_siblings_list", directory, cpu);
	if (!read_cpu_list(path, siblings))
		return host_refuse(error, "cannot read %s: %s; an SMT policy needs sysfs mounted",
				   path, strerror(errno));
	if (!CPU_ISSET(cpu, siblings))
		return host_refuse(error, "%s is not a list of CPUs that includes %u", path, cpu);
	return true;
}

bool topology_read(struct topology *topology, const char *directory, const cpu_set_t *cpus,
		   struct vpmu_error *error)
{
	struct topology found = { .cpus = *cpus };

	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		cpu_set_t siblings;
		unsigned int first = 0;

		if (!CPU_ISSET(cpu, cpus))
			continue;
		CPU_ZERO(&siblings);
		if (!read_siblings(directory, cpu, &siblings, error))
			return false;
		while (!CPU_ISSET(first, &siblings))
			first++;
		found.core_of[cpu] = first;
		if ((unsigned int)CPU_COUNT(&siblings) > found.most_threads)
			found.most_threads = CPU_COUNT(&siblings);
	}
	*topology = found;
	return true;
}

unsigned int topology_next_core(const struct topology *topology, unsigned int core)
{
	unsigned int lowest = UINT_MAX, next = UINT_MAX;

	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		unsigned int other = topology->core_of[cpu];

		if (!CPU_ISSET(cpu, &topology->cpus))
			continue;
		if (other < lowest)
			lowest = other;
		if (other > core && other < next)
			next = other;
	}
	return next == UINT_MAX ? lowest : next;
}

cpu_set_t topology_threads(const struct topology *topology, unsigned int core)
{
	cpu_set_t threads = topology->cpus;

	for (unsigned int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (topology->core_of[cpu] != core)
			CPU_CLR(cpu, &threads);
	}
	return threads;
}

bool read_affinity(pid_t thread, cpu_set_t *cpus, struct vpmu_error *error)
{
	if (!sched_getaffinity(thread, sizeof(*cpus), cpus))
		return true;
	return host_refuse(
		error,
		"cannot read the vCPU's affinity: %s; SMT policies serve hosts of up to %d CPUs",
		strerror(errno), CPU_SETSIZE);
}
