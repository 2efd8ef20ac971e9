// SPDX-License-Identifier: MIT
/* What the KVM front end hides from a guest. It runs in the nested rig, which is AMD's. */
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <vpmu/kvm.h>

#include <kselftest_harness.h>

#define INTEL 0x756e6547 /* "Genu" */
#define AMD 0x68747541 /* "Auth" */
#define BUS_LOCK_DETECT (1u << 24)
/* Waking a halted vCPU, IPIs, yielding to a vCPU, and the state of pages. */
#define WITH_HYPERCALLS (1u << 7 | 1u << 11 | 1u << 13 | 1u << 16)

/* The leaves of a host that has everything, behind those of another hypervisor. */
enum {
	VENDOR,
	FEATURES,
	KVM_NAME,
	KVM_FEATURES,
	OTHERS_FEATURES,
	GIVEN,
	ROOM = 16
};

static bool no_memory(void *opaque, uint64_t address, void *data, size_t size)
{
	return !(opaque || address || data || size);
}

static void complain(void *opaque, const char *line)
{
	fprintf(opaque, "%s\n", line);
}

static const struct kvm_cpuid_entry2 *amended(const char *model, uint32_t vendor)
{
	static struct kvm_run run;
	static union {
		struct kvm_cpuid2 table;
		char room[sizeof(struct kvm_cpuid2) + ROOM * sizeof(struct kvm_cpuid_entry2)];
	} cpuid;
	const struct kvm_cpuid_entry2 given[GIVEN] = {
		[VENDOR] = { .function = 0, .eax = 7, .ebx = vendor },
		[FEATURES] = { .function = 7, .ecx = BUS_LOCK_DETECT | 1 },
		[KVM_NAME] = { .function = 0x40000100,
			       .ebx = 0x4b4d564b,
			       .ecx = 0x564b4d56,
			       .edx = 0x4d },
		[KVM_FEATURES] = { .function = 0x40000101, .eax = UINT32_MAX },
		[OTHERS_FEATURES] = { .function = 0x40000001, .eax = UINT32_MAX },
	};
	int kvm = open("/dev/kvm", O_RDWR), fd = ioctl(kvm, KVM_CREATE_VM, 0);
	struct vpmu_kvm *vm = vpmu_kvm_new(kvm, fd, vpmu_model_find(model), NULL);
	struct vpmu_kvm_vcpu_config config = { .size = sizeof(config),
					       .fd = ioctl(fd, KVM_CREATE_VCPU, 0),
					       .kick_signal = SIGUSR1,
					       .run = &run,
					       .opaque = stderr,
					       .read_memory = no_memory,
					       .log = complain };
	struct vpmu_kvm_vcpu *vcpu = vm ? vpmu_kvm_vcpu_new(vm, &config, NULL) : NULL;

	cpuid.table.nent = GIVEN;
	memcpy(cpuid.table.entries, given, sizeof(given));
	if (!vcpu || !vpmu_kvm_amend_cpuid(vcpu, &cpuid.table, ROOM))
		abort();
	return cpuid.table.entries;
}

TEST(an_intel_guest_gets_neither_bus_lock_detection_nor_amds_hypercalls)
{
	const struct kvm_cpuid_entry2 *leaves = amended("sapphirerapids", INTEL);

	EXPECT_EQ(1, leaves[FEATURES].ecx);
	EXPECT_EQ(~WITH_HYPERCALLS, leaves[KVM_FEATURES].eax);
	EXPECT_EQ(UINT32_MAX, leaves[OTHERS_FEATURES].eax);
}

/* Its DEBUGCTL is still KVM's. */
TEST(an_amd_guest_keeps_both)
{
	const struct kvm_cpuid_entry2 *leaves = amended("zen4", AMD);

	EXPECT_EQ(BUS_LOCK_DETECT | 1, leaves[FEATURES].ecx);
	EXPECT_EQ(UINT32_MAX, leaves[KVM_FEATURES].eax);
}

TEST_HARNESS_MAIN
