/* SPDX-License-Identifier: MIT */
/*
 * What an embedder provides so that contexts (<vpmu/context.h>) can measure its guest: a machine,
 * its vCPUs, and for the task modes, news of the guest's threads.
 *
 * A vCPU's functions belong to the thread that owns its source, which must have seen all events so
 * far. They may change the source's channels and deadlines, and call the contexts' callbacks.
 */
#ifndef VPMU_MACHINE_H
#define VPMU_MACHINE_H

#include <vpmu/pmu.h>

struct vpmu_machine;
struct vpmu_cpu;

#define VPMU_MAX_CPUS 4096

/* Returns NULL when out of memory. */
struct vpmu_machine *vpmu_machine_new(void);
/* Detaches its contexts. Free its vCPUs first. */
void vpmu_machine_free(struct vpmu_machine *machine);

/* Grows only at the end. */
struct vpmu_cpu_config {
	uint32_t size; /* sizeof this struct in the embedder's build */
	unsigned int index; /* unique in the machine, and below VPMU_MAX_CPUS */

	/* These two must outlive the vCPU. A guest's PMU may use the same source. */
	const struct vpmu_source_ops *source_ops;
	void *source;

	void *opaque;
	uint64_t (*now_ns)(void *opaque); /* required: the guest's clock */
};

/* Returns NULL on failure. */
struct vpmu_cpu *vpmu_cpu_new(struct vpmu_machine *machine, const struct vpmu_cpu_config *config,
			      struct vpmu_error *error);
/* Adds its last events to the totals. Accepts NULL. */
void vpmu_cpu_free(struct vpmu_cpu *cpu);

/* Adds the vCPU's events to the totals, and follows whatever has changed in the contexts. */
void vpmu_cpu_update(struct vpmu_cpu *cpu);

#define VPMU_NEVER UINT64_MAX

/* The time at which an update is due to switch sets. Any other call, or a sample, may move it. */
uint64_t vpmu_cpu_next_update(const struct vpmu_cpu *cpu);

struct vpmu_task {
	uint64_t key; /* not 0, and no other living thread's; an exec may change the ids */
	uint32_t pid, tid;
};

/* The vCPU now runs this thread. NULL stands for one that is not known. */
void vpmu_cpu_switch(struct vpmu_cpu *cpu, const struct vpmu_task *task);

/* Its thread has made a process or a thread, which has yet to run. */
void vpmu_cpu_fork(struct vpmu_cpu *cpu, const struct vpmu_task *child);

/* Its thread starts a new program. */
void vpmu_cpu_exec(struct vpmu_cpu *cpu);

/* Its thread has ended, and will never be named again. */
void vpmu_cpu_exit(struct vpmu_cpu *cpu);

/* What software registers count. The calls above cause the first four. */
enum vpmu_software_event {
	VPMU_SOFTWARE_SWITCHES, /* away from a thread */
	VPMU_SOFTWARE_FORKS,
	VPMU_SOFTWARE_EXECS,
	VPMU_SOFTWARE_EXITS,
	VPMU_SOFTWARE_EMBEDDER = 32, /* from here to 63, the meaning is the embedder's */
};

void vpmu_cpu_count(struct vpmu_cpu *cpu, enum vpmu_software_event event, uint64_t count);

#endif
