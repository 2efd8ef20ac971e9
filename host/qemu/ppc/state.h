/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a POWER CPU keeps beside its PMU. */
#ifndef VPMU_QEMU_PPC_STATE_H
#define VPMU_QEMU_PPC_STATE_H

#include "qemu/guest-pmu.h"

#include <vpmu/power.h>

typedef struct PowerPMU {
	GuestPMU guest;
	bool alerted; /* SIAR and SIER have yet to be set */
	bool marked; /* MSR[PMM], as the model knows it */
} PowerPMU;

static inline PowerPMU *power_pmu(const PowerPCCPU *cpu)
{
	return container_of(cpu->vpmu, PowerPMU, guest);
}

static inline bool in_problem_state(const CPUPPCState *env)
{
	return FIELD_EX64(env->msr, MSR, PR);
}

#endif
