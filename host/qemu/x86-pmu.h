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

/* Under TCG, before any interrupt or exception. */
void x86_vpmu_log_illegal(X86CPU *cpu);

/* Under TCG. False for an MSR that is not APERF or one of its like. */
bool x86_vpmu_access_free_counter(GuestPMU *guest, const struct vpmu_cost *cost, uint32_t msr,
				  uint64_t *value, bool write);

/* Under TCG, between instructions. Fails for a nested guest. */
bool x86_vpmu_registers(const CPUX86State *env, struct vpmu_x86_registers *registers);

/* Within one page of RAM or ROM, at a physical address. */
bool x86_vpmu_read_memory(CPUState *cpu, uint64_t address, void *data, size_t size);

#endif
