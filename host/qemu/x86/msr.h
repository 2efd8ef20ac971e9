/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The instructions that reach the PMU under TCG. */
#ifndef VPMU_QEMU_X86_MSR_H
#define VPMU_QEMU_X86_MSR_H

/* Each carries out the whole instruction, raises #GP, or returns false if it is not ours. */
bool x86_vpmu_rdmsr(CPUX86State *env, uintptr_t retaddr);
bool x86_vpmu_wrmsr(CPUX86State *env, uintptr_t retaddr);
bool x86_vpmu_rdpmc(CPUX86State *env, uintptr_t retaddr);

#endif
