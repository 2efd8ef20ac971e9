/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_PPC_PMU_H
#define VPMU_PPC_PMU_H

#include <vpmu/power.h>

#include "guest-pmu.h"
#include "ppc-hooks.h"

typedef struct PowerPMU {
	GuestPMU guest;
	bool alerted; /* SIAR and SIER have yet to be set */
	bool marked; /* MSR[PMM], as the model knows it */
} PowerPMU;

static inline PowerPMU *power_pmu(const PowerPCCPU *cpu)
{
	return container_of(cpu->vpmu, PowerPMU, guest);
}

extern const VPMUTarget ppc_vpmu_target;

/* A GuestPMU's callbacks. */
void ppc_vpmu_note_alert(GuestPMU *guest);
void ppc_vpmu_restored(GuestPMU *guest);

/* Acts on an alert, which the instruction before @next_ip caused, and passes on MSR[PMM]. */
void ppc_vpmu_settle(PowerPCCPU *cpu, vaddr next_ip);

#endif
