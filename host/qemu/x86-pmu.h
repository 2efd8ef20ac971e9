/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_X86_PMU_H
#define VPMU_X86_PMU_H

#include <vpmu/x86.h>

#include "guest-pmu.h"
#include "x86-hooks.h"

extern const VPMUTarget x86_vpmu_target;

/* Raises the highest CPUID leaf to the PMU's. */
void x86_vpmu_reach_cpuid_leaf(X86CPU *cpu);

void x86_vpmu_deliver_pmi(GuestPMU *guest);

#endif
