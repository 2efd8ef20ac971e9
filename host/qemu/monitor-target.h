/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What monitor-object.c needs of each target. */
#ifndef VPMU_MONITOR_TARGET_H
#define VPMU_MONITOR_TARGET_H

#include "guest-pmu.h"

/* Fills in the callbacks that reach a vCPU's registers and memory. Their argument is a CPUState. */
void monitor_target_configure(struct vpmu_monitor_config *config);

/* NULL if the guest has none of ours. */
GuestPMU *monitor_target_pmu(CPUState *cpu);

void monitor_target_map_doorbell(MemoryRegion *doorbell, uint16_t port);

#endif
