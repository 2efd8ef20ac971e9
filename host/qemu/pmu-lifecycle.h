/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a guest's PMU a part of the machine, and takes it out again. */
#ifndef VPMU_QEMU_PMU_LIFECYCLE_H
#define VPMU_QEMU_PMU_LIFECYCLE_H

#include "qemu/guest-pmu.h"

/* Makes guest->pmu a part of the machine, with its quirks, reset and saved state. */
bool guest_pmu_attach(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads,
		      Error **errp);
void guest_pmu_detach(GuestPMU *guest);

/* Under TCG, these also make and free the PMU. They need the vCPU's counting to be set up. */
bool guest_pmu_realize(GuestPMU *guest, const struct vpmu_model *model, unsigned int threads,
		       Error **errp);
void guest_pmu_unrealize(GuestPMU *guest);

#endif
