// SPDX-License-Identifier: MIT
/* The guest's RDMSR and WRMSR. */
#include <sys/ioctl.h>
#include <vpmu/x86.h>

#include "kvm/msr.h"
#include "sources/channel.h"

bool msr_access_in_kvm(const struct guest *guest, unsigned long request, uint32_t msr,
		       uint64_t *value)
{
	union {
		struct kvm_msrs list;
		char room[sizeof(struct kvm_msrs) + sizeof(struct kvm_msr_entry)];
	} one = { .list.nmsrs = 1 };

	one.list.entries[0] = (struct kvm_msr_entry){ .index = msr, .data = *value };
	if (ioctl(guest->config.fd, request, &one) != 1)
		return false;
	*value = one.list.entries[0].data;
	return true;
}

/* KVM keeps the register, since its other bits are KVM's business. */
static enum vpmu_access access_misc_enable(struct vpmu_kvm_vcpu *vcpu, bool write, uint64_t *value)
{
	if (!msr_access_in_kvm(&vcpu->guest, write ? KVM_SET_MSRS : KVM_GET_MSRS, MSR_MISC_ENABLE,
			       value))
		return VPMU_ACCESS_FAULT;
	*value = vpmu_x86_amend_misc_enable(vcpu->pmu, *value);
	return VPMU_ACCESS_OK;
}

/* Returns whether the guest wrote something else there last time, as far as we remember. */
static bool remember_write(struct vpmu_kvm_vcpu *vcpu, uint32_t msr, uint64_t value)
{
	unsigned int slot = msr % REMEMBERED_WRITES;
	bool news = vcpu->written[slot].msr != msr || vcpu->written[slot].value != value;

	vcpu->written[slot].msr = msr;
	vcpu->written[slot].value = value;
	return news;
}

bool msr_handle_exit(struct vpmu_kvm_vcpu *vcpu)
{
	struct kvm_run *run = vcpu->guest.config.run;
	bool write = run->exit_reason == KVM_EXIT_X86_WRMSR;
	uint32_t msr = run->msr.index;
	uint64_t value = write ? run->msr.data : 0;
	enum vpmu_access result;

	if (msr == MSR_MISC_ENABLE && vpmu_x86_misc_enable_bits(vcpu->vm->model))
		result = access_misc_enable(vcpu, write, &value);
	else if (write)
		result = vpmu_guest_write(vcpu->pmu, VPMU_SPACE_MSR, msr, value);
	else
		result = vpmu_guest_read(vcpu->pmu, VPMU_SPACE_MSR, msr, &value);
	if (result == VPMU_ACCESS_UNCLAIMED)
		return false;

	/* LIDT causes no exit. But a kernel sets a counter up before it reads it. */
	if ((write && remember_write(vcpu, msr, value)) || !vcpu->accessed)
		trap_follow_idt(&vcpu->trap);
	vcpu->accessed = true;

	run->msr.data = value;
	run->msr.error = result == VPMU_ACCESS_FAULT;
	if (write)
		breakpoints_set_counting(&vcpu->trap.breakpoints,
					 source_serves_guest(vcpu->source));
	if (result == VPMU_ACCESS_OK)
		vpmu_host_source_credit(vcpu->source, VPMU_IN_KERNEL);
	return true;
}
