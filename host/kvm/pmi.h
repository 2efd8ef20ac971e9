/* SPDX-License-Identifier: MIT */
#ifndef KVM_PMI_H
#define KVM_PMI_H

/* Interrupts a struct vpmu_kvm_vcpu through the LVTPC of KVM's local APIC. */
void pmi_deliver(void *opaque);

#endif
