// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <vpmu/kvm.h>
#include "base/error.h"
#include "vm/kvm-host.h"

#define DEVICE "/dev/kvm"

bool check_kvm_access(GError **error)
{
	return !access(DEVICE, R_OK | W_OK) ||
	       fail_with(error, DEVICE ": %s; %s, or use --accel tcg", g_strerror(errno),
			 errno == ENOENT ? "load the kvm module" : "join the kvm group");
}

static bool probe_with(bool (*probe)(int kvm_fd, struct vpmu_error *cause), GError **error)
{
	int fd = open(DEVICE, O_RDWR | O_CLOEXEC);
	struct vpmu_error cause;
	bool passed;

	if (!call_succeeded(fd, "open " DEVICE, error))
		return false;
	passed = probe(fd, &cause);
	close(fd);
	return passed || fail_with(error, "%s", cause.message);
}

bool check_kvm_for_linux(GError **error)
{
	return probe_with(vpmu_kvm_probe_for_linux, error);
}

bool check_kvm_for_our_pmus(GError **error)
{
	return probe_with(vpmu_kvm_probe, error);
}

/* Only a KVM that has a PMU offers to turn it off. */
static bool has_own_pmu(int kvm_fd, struct vpmu_error *cause)
{
	g_strlcpy(
		cause->message,
		"this host's KVM has no PMU of its own, as without counters, on a hybrid CPU, or with enable_pmu=0; leave out --pmu host",
		sizeof(cause->message));
	return ioctl(kvm_fd, KVM_CHECK_EXTENSION, KVM_CAP_PMU_CAPABILITY) > 0;
}

bool check_kvms_own_pmu(GError **error)
{
	return probe_with(has_own_pmu, error);
}
