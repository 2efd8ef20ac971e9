// SPDX-License-Identifier: MIT
/* Does what KVM's local APIC would with an interrupt on LVTPC, which user space cannot raise. */
#include <string.h>
#include <sys/ioctl.h>
#include <vpmu/inspect.h>
#include <vpmu/x86.h>

#include "kvm/msr.h"
#include "kvm/pmi.h"
#include "kvm/vcpu-state.h"

#define BASE_X2APIC (1u << 10)
#define BASE_ENABLED (1u << 11)
#define APIC_ID 0x20
#define APIC_LVTPC 0x340
#define MSR_X2APIC_LVTPC 0x834

#define LVT_VECTOR 0xffu
#define LVT_MODE 0x700u
#define LVT_MASKED 0x10000u
#define MODE_FIXED 0x000u
#define MODE_SMI 0x200u
#define MODE_NMI 0x400u

#define MSI_BASE 0xfee00000u
#define MSI_DESTINATION_SHIFT 12

/* The host looks at a thread's timer only on its tick, so this means the next one. */
#define RETRY_NS 100000

static uint32_t apic_register(const struct kvm_lapic_state *apic, unsigned int offset)
{
	uint32_t value;

	memcpy(&value, apic->regs + offset, sizeof(value));
	return value;
}

/* KVM puts it in the top byte, unless the VMM asked for 32-bit IDs. None of those gets so high. */
static uint32_t apic_id(const struct kvm_lapic_state *apic)
{
	uint32_t value = apic_register(apic, APIC_ID);

	return value >> 24 ? value >> 24 : value;
}

static void send_to_self(struct vpmu_kvm_vcpu *vcpu, uint32_t id, uint32_t lvt)
{
	struct kvm_msi message = {
		.address_lo = MSI_BASE | (id & 0xff) << MSI_DESTINATION_SHIFT,
		.address_hi = id & ~0xffu,
		.data = lvt & (LVT_MODE | LVT_VECTOR),
	};

	/* It fails only if no APIC accepts the message, which is the guest's doing. */
	ioctl(vcpu->vm->fd, KVM_SIGNAL_MSI, &message);
}

void pmi_deliver(void *opaque)
{
	struct vpmu_kvm_vcpu *vcpu = opaque;
	struct guest *guest = &vcpu->guest;
	uint64_t base = guest->config.run->apic_base;
	struct kvm_lapic_state apic;
	uint64_t masked;
	uint32_t lvt;

	vcpu->pmi_held = false;
	if (!(base & BASE_ENABLED) || !guest_ioctl(guest, KVM_GET_LAPIC, &apic))
		return;
	lvt = apic_register(&apic, APIC_LVTPC);
	if (lvt & LVT_MASKED) {
		/*
		 * Linux's handler starts the counters just before it unmasks. The clock counts the
		 * host's time for that exit, in which a whole period can pass. To lose the
		 * interrupt, as a CPU would, is to end the sampling.
		 */
		vcpu->pmi_held = vpmu_host_source_kind(vcpu->source) == VPMU_HOST_SOURCE_CLOCK;
		return;
	}

	if ((lvt & LVT_MODE) == MODE_NMI)
		guest_ioctl(guest, KVM_NMI, NULL);
	else if ((lvt & LVT_MODE) == MODE_FIXED || (lvt & LVT_MODE) == MODE_SMI)
		send_to_self(vcpu, apic_id(&apic), lvt);

	/* An xAPIC has only KVM_SET_LAPIC, which loses interrupts and restarts the timer. */
	masked = lvt | LVT_MASKED;
	if ((base & BASE_X2APIC) && vpmu_x86_masks_lvtpc(vcpu->pmu) &&
	    !msr_access_in_kvm(guest, KVM_SET_MSRS, MSR_X2APIC_LVTPC, &masked))
		guest_fail(guest, "masking LVTPC");
}

static bool overflow_awaits_handler(const struct vpmu *pmu)
{
	struct vpmu_counter_facts facts = { .size = sizeof(facts) };

	for (unsigned int counter = 0; vpmu_inspect_counter(pmu, counter, &facts); counter++) {
		if (facts.interrupts && facts.flagged)
			return true;
	}
	return false;
}

void pmi_retry(struct vpmu_kvm_vcpu *vcpu)
{
	if (vcpu->pmi_held && overflow_awaits_handler(vcpu->pmu))
		pmi_deliver(vcpu);
	else
		vcpu->pmi_held = false;
}

/* On the thread's own clock, so that a halted vCPU sleeps on. */
void pmi_before_run(struct vpmu_kvm_vcpu *vcpu)
{
	pmi_retry(vcpu);
	if (vcpu->pmi_held != vcpu->pmi_timer_runs)
		kick_timer_set(vcpu->source, &vcpu->pmi_timer, CLOCK_THREAD_CPUTIME_ID,
			       vcpu->pmi_held ? RETRY_NS : 0, true);
	vcpu->pmi_timer_runs = vcpu->pmi_held;
}
