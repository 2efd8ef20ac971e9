/* SPDX-License-Identifier: MIT */
#ifndef VPMU_SOURCES_CAPABILITY_H
#define VPMU_SOURCES_CAPABILITY_H

#include <linux/kvm.h>
#include <vpmu/pmu.h>

bool enable_capability(int vm_fd, uint32_t capability, uint64_t argument);

/* Must come before the VM's first vCPU. */
bool turn_off_kvm_pmu(int vm_fd, struct vpmu_error *error);

#endif
