/* SPDX-License-Identifier: MIT */
/* An exact profile: all that each thread runs, by its address and its callers. */
#ifndef MONITOR_CENSUS_H
#define MONITOR_CENSUS_H

#include "monitor/send-queue.h"
#include "monitor/vm.h"

/* Returns NULL for lack of memory. The arguments must outlive it. */
struct census *census_new(const struct control_start *start, struct send_queue *queue);
void census_free(struct census *census);

/* The rest take the queue's lock. The layout must last, and stay as it is. */
void census_set_layout(struct census *census, const struct linux_layout *layout);

/* On a vCPU's thread: has it work for this census from now on, or for none if that is NULL. */
void census_employ(struct census *census, struct vpmu_monitor_cpu *cpu);

/* On the thread of a vCPU that it employs. @task is the next one, the child, or the running one. */
void census_probe(struct vpmu_monitor_cpu *cpu, enum linux_probe probe,
		  const struct vpmu_task *task);

/* Sends all that the client lacks. Returns why some of it was lost, or NULL. */
const char *census_report(struct census *census, struct control_counts *counts);

#endif
