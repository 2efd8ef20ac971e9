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

/* For a read that is left to QEMU: says so, once, if its 0 stands for a measurement. */
void x86_vpmu_name_absent_msr(uint32_t msr);

/* Under TCG, between instructions. Fails for a nested guest. */
bool x86_vpmu_registers(const CPUX86State *env, struct vpmu_x86_registers *registers);

/* Within one page of RAM or ROM, at a physical address. */
bool x86_vpmu_read_memory(CPUState *cpu, uint64_t address, void *data, size_t size);

#endif
