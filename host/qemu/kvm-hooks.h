/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the patches to QEMU's KVM code call. Those that take a CPU need it to have cpu->vpmu. */
#ifndef VPMU_KVM_HOOKS_H
#define VPMU_KVM_HOOKS_H

#include <linux/kvm.h>

#include "system/kvm.h"

void kvm_vpmu_add_properties(ObjectClass *accelerator);

/* In place of the ioctl: it adds the PMU's MSRs, once there is a PMU. */
int kvm_vpmu_set_msr_filter(KVMState *state, struct kvm_msr_filter *filter);

/* Tells the user if not. */
bool kvm_vpmu_allows_debugger(void);

/* On the vCPU's thread, with the BQL. */
void kvm_vpmu_init_vcpu(ArchCPU *cpu);
bool kvm_vpmu_amend_cpuid(ArchCPU *cpu, struct kvm_cpuid2 *table, uint32_t capacity);
void kvm_vpmu_destroy_vcpu(ArchCPU *cpu);

/* On the vCPU's thread, without the BQL. */
void kvm_vpmu_before_run(ArchCPU *cpu);
void kvm_vpmu_after_run(ArchCPU *cpu);
/* If the exit was the PMU's, returns true and what kvm_arch_handle_exit() should. */
bool kvm_vpmu_handle_exit(ArchCPU *cpu, int *result);

/* QEMU's own, which the PMU has it do again. */
int kvm_install_msr_filters(KVMState *s);

#endif
