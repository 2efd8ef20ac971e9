/* SPDX-License-Identifier: MIT */
/* Follows Linux's tasks, from the embedder's calls of vpmu_monitor_probe(). */
#ifndef MONITOR_PROBES_H
#define MONITOR_PROBES_H

#include "monitor/vm.h"

/* These need the VM's lock. While the probes have a user, they stay where that one has set them. */
void probes_set(struct monitor_vm *vm, const struct linux_layout *layout);
void probes_release(struct monitor_vm *vm);

#endif
