/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The PMU in snapshots and migration: one section for each vCPU, holding libvpmu's blob. */
#ifndef VPMU_QEMU_PMU_MIGRATION_H
#define VPMU_QEMU_PMU_MIGRATION_H

#include "qemu/guest-pmu.h"

void guest_pmu_register_state(GuestPMU *guest);
void guest_pmu_unregister_state(GuestPMU *guest);

#endif
