/* SPDX-License-Identifier: MIT */
/* What a VM's vCPUs share. It never changes, so they need no lock. */
#ifndef KVM_VM_H
#define KVM_VM_H

#include "kvm/trap.h"

#define MSR_MISC_ENABLE 0x1a0u

/* MSRs lie in a few windows, and one filter range covers each. */
#define WINDOW_MSRS 0x2000u

struct vpmu_kvm {
	int kvm_fd; /* our own copy */
	int fd;
	const struct vpmu_model *model; /* NULL if only the host counts */
	enum int1_way int1_way;
	uint8_t allowed[VPMU_KVM_FILTER_RANGES][WINDOW_MSRS / 8];
};

#endif
