// SPDX-License-Identifier: MIT
/* Takes a VM's PMU away from KVM, and has the accesses to its MSRs come to us. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <vpmu/x86.h>

#include "sources/capability.h"
#include "kvm/probe.h"
#include "kvm/vm.h"
#include "sources/error.h"

#define READ_AND_WRITE (KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE)

static const uint32_t windows[VPMU_KVM_FILTER_RANGES] = { 0, 0xc0000000, 0xc0010000 };

static bool has_bit(const uint8_t *bitmap, uint32_t bit)
{
	return bitmap[bit / 8] & (1u << bit % 8);
}

static void claim(struct vpmu_kvm *vm, uint32_t msr)
{
	for (unsigned int i = 0; i < VPMU_KVM_FILTER_RANGES; i++) {
		uint32_t bit = msr - windows[i];

		if (bit < WINDOW_MSRS)
			vm->allowed[i][bit / 8] &= ~(1u << bit % 8);
	}
}

static void claim_msrs(struct vpmu_kvm *vm)
{
	struct vpmu_msr_range range;

	for (size_t i = 0; vpmu_x86_claimed_msrs(vm->model, i, &range); i++) {
		for (uint32_t msr = range.first; msr <= range.last; msr++)
			claim(vm, msr);
	}
	if (vpmu_x86_misc_enable_bits(vm->model))
		claim(vm, MSR_MISC_ENABLE);
}

static bool check_model(const struct vpmu_model *model, struct vpmu_error *error)
{
	const struct vpmu_model_info *info = vpmu_model_info(model);
	unsigned int count;

	/* MSRs are all that this front end traps. */
	if (vpmu_model_register(model, 0, &count)->space != VPMU_SPACE_MSR)
		return host_refuse(error, "%s is no x86 PMU: choose another", info->name);
	/* The front end sees no write to LVTPC, and cannot stop a sibling to read its counts. */
	if (info->sharing_threads)
		return host_refuse(error, "%s does not run under KVM: use TCG, or another PMU",
				   info->name);
	return true;
}

static bool take_over_pmu(struct vpmu_kvm *vm, struct vpmu_error *error)
{
	if (!check_model(vm->model, error) || !probe_host(vm->kvm_fd, &vm->int1_way, error) ||
	    !turn_off_kvm_pmu(vm->fd, error))
		return false;
	claim_msrs(vm);
	return enable_capability(vm->fd, KVM_CAP_X86_USER_SPACE_MSR, KVM_MSR_EXIT_REASON_FILTER) ||
	       host_refuse(error, "cannot take over the VM's MSRs: %s", strerror(errno));
}

struct vpmu_kvm *vpmu_kvm_new(int kvm_fd, int vm_fd, const struct vpmu_model *model,
			      struct vpmu_error *error)
{
	struct vpmu_kvm *vm = malloc(sizeof(*vm));

	if (!vm) {
		host_refuse(error, "out of memory");
		return NULL;
	}
	*vm = (struct vpmu_kvm){ .kvm_fd = fcntl(kvm_fd, F_DUPFD_CLOEXEC, 1),
				 .fd = vm_fd,
				 .model = model };
	memset(vm->allowed, 0xff, sizeof(vm->allowed));
	if (vm->kvm_fd < 0)
		host_refuse(error, "cannot keep /dev/kvm open: %s", strerror(errno));
	else if (!model || take_over_pmu(vm, error))
		return vm;
	vpmu_kvm_free(vm);
	return NULL;
}

void vpmu_kvm_free(struct vpmu_kvm *vm)
{
	if (vm && vm->kvm_fd >= 0)
		close(vm->kvm_fd);
	free(vm);
}

/* The first range that covers an MSR decides, and the VMM's come first. */
static bool leaves_our_msrs(const struct vpmu_kvm *vm, const struct kvm_msr_filter_range *range,
			    struct vpmu_error *error)
{
	for (unsigned int i = 0; i < VPMU_KVM_FILTER_RANGES; i++) {
		for (uint32_t bit = 0; bit < WINDOW_MSRS; bit++) {
			uint32_t msr = windows[i] + bit;

			if (!has_bit(vm->allowed[i], bit) && msr - range->base < range->nmsrs &&
			    has_bit(range->bitmap, msr - range->base))
				return host_refuse(
					error,
					"the VMM's filter leaves the PMU's MSR %#x to KVM; deny it",
					msr);
		}
	}
	return true;
}

bool vpmu_kvm_set_msr_filter(const struct vpmu_kvm *vm, const struct kvm_msr_filter *own,
			     struct vpmu_error *error)
{
	struct kvm_msr_filter filter = { .flags = own ? own->flags : 0 };
	/* Where the rest is denied, our MSRs are too. */
	unsigned int ours = filter.flags & KVM_MSR_FILTER_DEFAULT_DENY ? 0 : VPMU_KVM_FILTER_RANGES;
	unsigned int count = 0;

	for (unsigned int i = 0; own && i < KVM_MSR_FILTER_MAX_RANGES; i++) {
		if (!own->ranges[i].nmsrs)
			continue;
		if (!leaves_our_msrs(vm, &own->ranges[i], error))
			return false;
		filter.ranges[count++] = own->ranges[i];
	}
	if (count + ours > KVM_MSR_FILTER_MAX_RANGES)
		return host_refuse(error, "the VMM's MSR filter has %u ranges; merge them into %u",
				   count, KVM_MSR_FILTER_MAX_RANGES - ours);
	for (unsigned int i = 0; i < ours; i++)
		filter.ranges[count++] = (struct kvm_msr_filter_range){
			.flags = READ_AND_WRITE,
			.base = windows[i],
			.nmsrs = WINDOW_MSRS,
			.bitmap = (uint8_t *)vm->allowed[i],
		};
	if (ioctl(vm->fd, KVM_X86_SET_MSR_FILTER, &filter))
		return host_refuse(error, "KVM refused the MSR filter: %s", strerror(errno));
	return true;
}
