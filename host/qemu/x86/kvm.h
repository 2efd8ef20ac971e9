/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's PMU under KVM: QEMU as one more user of libvpmu-host's front end. */
#ifndef VPMU_QEMU_X86_KVM_H
#define VPMU_QEMU_X86_KVM_H

#include <linux/kvm.h>

#include "system/kvm.h"

struct vpmu_model;

void kvm_vpmu_add_properties(ObjectClass *accelerator);

/* In place of the ioctl: it adds the PMU's MSRs, once there is a PMU. */
int kvm_vpmu_set_msr_filter(KVMState *state, struct kvm_msr_filter *filter);

/* Tells the user if not. */
bool kvm_vpmu_allows_debugger(void);

/* While a CPU with a PMU of ours is realized: checks its options. The first sets the VM up. */
bool kvm_vpmu_prepare(X86CPU *cpu, const struct vpmu_model *model, Error **errp);

/* For a CPU without: fails if the rest of the machine expects one. */
bool kvm_vpmu_check_absence(Error **errp);

/* On the vCPU's thread, with the BQL. The second is only for a CPU with a PMU of ours. */
void kvm_vpmu_init_vcpu(X86CPU *cpu);
bool kvm_vpmu_amend_cpuid(X86CPU *cpu, struct kvm_cpuid2 *table, uint32_t capacity);
void kvm_vpmu_destroy_vcpu(X86CPU *cpu);

/* As vpmu_run_kvm_vcpu(). */
int kvm_vpmu_run(CPUState *cpu);

#endif
