/* SPDX-License-Identifier: MIT */
/*
 * Measures only a function of a command, or its regions. The context counts all of the command, and
 * whenever a thread enters or leaves a part, what its vCPU has counted goes to the part it was in.
 */
#ifndef MONITOR_SCOPE_H
#define MONITOR_SCOPE_H

#include <vpmu/context.h>

#include "monitor/send-queue.h"
#include "monitor/vm.h"

/* These need the VM's lock, and a hold. The arguments must outlive it. The first may give NULL. */
struct scope *scope_new(struct monitor_vm *vm, const struct control_start *start,
			struct vpmu_context *context, struct send_queue *queue);
bool scope_take_entries(struct scope *scope, const struct control_entries *answer);

/* These need the VM's lock. The first returns why the counts are not to be trusted, or NULL. */
const char *scope_report(struct scope *scope);
void scope_stop(struct scope *scope);
/* When no vCPU works for it any more. */
void scope_free(struct scope *scope);

/* The rest are for a vCPU's thread, after vpmu_cpu_update(). */

/* With the VM's lock: has it work for this scope from now on, or for none if that is NULL. */
void scope_employ(struct scope *scope, struct vpmu_monitor_cpu *cpu);

/* For a vCPU that it employs. @task is the next one, the child, or the running one. */
void scope_probe(struct vpmu_monitor_cpu *cpu, enum linux_probe probe, const struct vpmu_task *task,
		 const struct view *view);

#endif
