// SPDX-License-Identifier: MIT
/* The guest's CPUID table. */
#include <asm/kvm_para.h>
#include <cpuid.h>
#include <string.h>
#include <vpmu/x86.h>

#include "kvm/vcpu-state.h"

#define LEAF_RANGE 0x80000000u
#define MSR_DEBUGCTL 0x1d9
#define BUS_LOCK_DETECT (1u << 24)

/* KVM's features that a guest uses through a hypercall. */
#define NEED_HYPERCALLS                                                \
	(1u << KVM_FEATURE_PV_UNHALT | 1u << KVM_FEATURE_PV_SEND_IPI | \
	 1u << KVM_FEATURE_PV_SCHED_YIELD | 1u << KVM_FEATURE_HC_MAP_GPA_RANGE)

/* A nested guest has an IDT of its own, and the others change how a fault is delivered. */
static const struct {
	uint32_t leaf, subleaf;
	struct vpmu_cpuid bits;
} hidden[] = {
	{ 0x1, 0, { .ecx = 1u << 5 } }, /* VMX */
	{ 0x7, 0, { .ecx = 1u << 7, .edx = 1u << 20 } }, /* CET */
	{ 0x7, 1, { .eax = 1u << 17 } }, /* FRED */
	{ 0x80000001, 0, { .ecx = 1u << 2 } }, /* SVM */
};

static void amend_entry(const struct vpmu *pmu, struct kvm_cpuid_entry2 *entry)
{
	struct vpmu_cpuid regs = { entry->eax, entry->ebx, entry->ecx, entry->edx };
	struct vpmu_cpuid hide = { 0 };

	vpmu_x86_amend_cpuid(pmu, entry->function, &regs);
	for (size_t i = 0; i < sizeof(hidden) / sizeof(*hidden); i++) {
		if (hidden[i].leaf == entry->function && hidden[i].subleaf == entry->index)
			hide = hidden[i].bits;
	}
	/* It is switched on in DEBUGCTL, which is then the model's and has no such bit. */
	if (entry->function == 0x7 && !entry->index &&
	    vpmu_claims(pmu, VPMU_SPACE_MSR, MSR_DEBUGCTL))
		hide.ecx |= BUS_LOCK_DETECT;
	entry->eax = regs.eax & ~hide.eax;
	entry->ebx = regs.ebx & ~hide.ebx;
	entry->ecx = regs.ecx & ~hide.ecx;
	entry->edx = regs.edx & ~hide.edx;
}

static struct kvm_cpuid_entry2 *find(struct kvm_cpuid2 *table, uint32_t leaf)
{
	for (uint32_t i = 0; i < table->nent; i++) {
		if (table->entries[i].function == leaf)
			return &table->entries[i];
	}
	return NULL;
}

/*
 * A guest chooses between VMCALL and VMMCALL by its vendor. KVM answers the wrong one by writing
 * the right one over it, and that faults where the kernel's code is read-only.
 */
static void hide_foreign_hypercalls(struct kvm_cpuid2 *table)
{
	const struct kvm_cpuid_entry2 *guests = find(table, 0);
	unsigned int hosts, unused;

	__cpuid(0, unused, hosts, unused, unused);
	if (!guests || (guests->ebx == signature_INTEL_ebx) == (hosts == signature_INTEL_ebx))
		return;
	/* Another hypervisor's leaves may come first. */
	for (uint32_t i = 0; i < table->nent; i++) {
		const struct kvm_cpuid_entry2 *entry = &table->entries[i];
		const uint32_t signature[] = { entry->ebx, entry->ecx, entry->edx };
		struct kvm_cpuid_entry2 *features = find(table, entry->function + 1);

		if (features && !memcmp(signature, KVM_SIGNATURE, sizeof(signature)))
			features->eax &= ~NEED_HYPERCALLS;
	}
}

static struct kvm_cpuid_entry2 *find_or_add(struct kvm_cpuid2 *table, uint32_t capacity,
					    uint32_t leaf)
{
	struct kvm_cpuid_entry2 *entry = find(table, leaf);

	if (entry)
		return entry;
	if (table->nent >= capacity)
		return NULL;
	table->entries[table->nent] = (struct kvm_cpuid_entry2){ .function = leaf };
	return &table->entries[table->nent++];
}

bool vpmu_kvm_amend_cpuid(const struct vpmu_kvm_vcpu *vcpu, struct kvm_cpuid2 *table,
			  uint32_t capacity)
{
	struct kvm_cpuid_entry2 *first;
	uint32_t last;

	if (!vcpu->pmu)
		return true;
	last = vpmu_x86_last_cpuid_leaf(vcpu->pmu);
	first = find_or_add(table, capacity, last & LEAF_RANGE);
	if (!first || !find_or_add(table, capacity, last))
		return false;
	if (first->eax < last)
		first->eax = last;
	for (uint32_t i = 0; i < table->nent; i++)
		amend_entry(vcpu->pmu, &table->entries[i]);
	hide_foreign_hypercalls(table);
	return true;
}
