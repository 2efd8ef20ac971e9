/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the PMU adds to CPUID, and CPUID faulting. */
#ifndef VPMU_QEMU_X86_CPUID_H
#define VPMU_QEMU_X86_CPUID_H

/* The features that the accelerator need not support, because the PMU sees to them. */
uint64_t x86_vpmu_features(const X86CPU *cpu, FeatureWord word);

void x86_vpmu_cpuid(const X86CPU *cpu, uint32_t leaf, uint32_t *eax, uint32_t *ebx, uint32_t *ecx,
		    uint32_t *edx);

/* Raises the highest CPUID leaf to the PMU's. */
void x86_raise_cpuid_level(X86CPU *cpu);

/* Raises #GP if CPUID faulting says so. */
void x86_vpmu_check_cpuid(CPUX86State *env, uintptr_t retaddr);

/* For the target's descriptor. */
void x86_reset_cpuid_faulting(struct GuestPMU *guest);
extern const VMStateDescription x86_vmstate_cpuid_faulting;

#endif
