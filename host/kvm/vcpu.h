/* SPDX-License-Identifier: MIT */
#ifndef KVM_VCPU_H
#define KVM_VCPU_H

#include "kvm/trap.h"
#include "kvm/vm.h"

#define REMEMBERED_WRITES 64

struct vpmu_kvm_vcpu {
	const struct vpmu_kvm *vm;
	struct guest guest;
	struct trap trap;
	struct vpmu_smt *smt;
	struct vpmu_host_source *source;
	struct vpmu *pmu;

	bool restarted; /* since the last run */
	bool accessed; /* by the guest, since the last restart */
	bool kick_in_doubt; /* the VMM clears immediate_exit late, and may wipe one out */
	bool idt_in_doubt;
	long idt_checked_ns; /* the coarse clock's fraction of a second */
	struct {
		uint32_t msr;
		uint64_t value;
	} written[REMEMBERED_WRITES];
};

/* For KVM_EXIT_X86_RDMSR and KVM_EXIT_X86_WRMSR. Returns whether the MSR is ours. */
bool msr_handle_exit(struct vpmu_kvm_vcpu *vcpu);

/* The host's access to one of KVM's own MSRs. @request is KVM_GET_MSRS or KVM_SET_MSRS. */
bool msr_access_in_kvm(const struct guest *guest, unsigned long request, uint32_t msr,
		       uint64_t *value);

/* Interrupts a struct vpmu_kvm_vcpu through the LVTPC of KVM's local APIC. */
void pmi_deliver(void *opaque);

#endif
