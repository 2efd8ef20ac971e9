/* SPDX-License-Identifier: MIT */
#ifndef KVM_PMI_H
#define KVM_PMI_H

struct vpmu_kvm_vcpu;

/*
 * Interrupts a struct vpmu_kvm_vcpu through the LVTPC of KVM's local APIC. If that is masked, the
 * clock source's interrupt is held, and any other is lost.
 */
void pmi_deliver(void *opaque);

/* Delivers a held interrupt if it can, or drops it if the guest has dealt with the overflow. */
void pmi_retry(struct vpmu_kvm_vcpu *vcpu);

/* The same on the vCPU's thread. Unmasking causes no exit, so a timer brings the next try. */
void pmi_before_run(struct vpmu_kvm_vcpu *vcpu);

#endif
