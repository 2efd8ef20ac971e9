/* SPDX-License-Identifier: MIT */
#ifndef KVM_MSR_H
#define KVM_MSR_H

#include "kvm/vcpu-state.h"

/* For KVM_EXIT_X86_RDMSR and KVM_EXIT_X86_WRMSR. Returns whether the MSR is ours. */
bool msr_handle_exit(struct vpmu_kvm_vcpu *vcpu);

/* The host's access to one of KVM's own MSRs. @request is KVM_GET_MSRS or KVM_SET_MSRS. */
bool msr_access_in_kvm(const struct guest *guest, unsigned long request, uint32_t msr,
		       uint64_t *value);

#endif
