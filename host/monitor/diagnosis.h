/* SPDX-License-Identifier: MIT */
/* Finds the event that a source refuses. A context that has failed gives its reason only as text.
 */
#ifndef MONITOR_DIAGNOSIS_H
#define MONITOR_DIAGNOSIS_H

#include "monitor/protocol.h"

/*
 * On the vCPU's thread: opens the events of each turn on its source, as a context does, and closes
 * them again. Leaves @error alone if the source takes them all.
 */
void find_refused_event(const struct vpmu_monitor_cpu_config *cpu,
			const struct control_start *start, struct control_error *error);

#endif
