/* SPDX-License-Identifier: MIT */
/* Follows Linux's tasks, from the embedder's calls of vpmu_monitor_probe(). */
#ifndef MONITOR_PROBES_H
#define MONITOR_PROBES_H

#include "monitor/vm.h"

/* During a hold, and with the VM's lock. Only the first call has an effect. */
void probes_set(struct monitor_vm *vm, const struct linux_layout *layout);

#endif
