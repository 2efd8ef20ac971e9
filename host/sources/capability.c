// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "sources/capability.h"
#include "sources/error.h"

bool enable_capability(int vm_fd, uint32_t capability, uint64_t argument)
{
	struct kvm_enable_cap request = { .cap = capability, .args = { argument } };

	return !ioctl(vm_fd, KVM_ENABLE_CAP, &request);
}

/* A kernel lacks the capability if its PMU is off already, or too old. The probe tells which. */
bool turn_off_kvm_pmu(int vm_fd, struct vpmu_error *error)
{
	if (ioctl(vm_fd, KVM_CHECK_EXTENSION, KVM_CAP_PMU_CAPABILITY) <= 0 ||
	    enable_capability(vm_fd, KVM_CAP_PMU_CAPABILITY, KVM_PMU_CAP_DISABLE))
		return true;
	return host_refuse(error, "cannot turn off KVM's own PMU: %s; do so before making a vCPU",
			   strerror(errno));
}
