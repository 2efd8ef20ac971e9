// SPDX-License-Identifier: MIT
/* The guest's CPUID table. */
#include <vpmu/x86.h>

#include "kvm/vcpu-state.h"

#define LEAF_RANGE 0x80000000u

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
	entry->eax = regs.eax & ~hide.eax;
	entry->ebx = regs.ebx & ~hide.ebx;
	entry->ecx = regs.ecx & ~hide.ecx;
	entry->edx = regs.edx & ~hide.edx;
}

static struct kvm_cpuid_entry2 *find_or_add(struct kvm_cpuid2 *table, uint32_t capacity,
					    uint32_t leaf)
{
	for (uint32_t i = 0; i < table->nent; i++) {
		if (table->entries[i].function == leaf)
			return &table->entries[i];
	}
	if (table->nent >= capacity)
		return NULL;
	table->entries[table->nent] = (struct kvm_cpuid_entry2){ .function = leaf };
	return &table->entries[table->nent++];
}

bool vpmu_kvm_amend_cpuid(const struct vpmu_kvm_vcpu *vcpu, struct kvm_cpuid2 *table,
			  uint32_t capacity)
{
	uint32_t last = vpmu_x86_last_cpuid_leaf(vcpu->pmu);
	struct kvm_cpuid_entry2 *first = find_or_add(table, capacity, last & LEAF_RANGE);

	if (!first || !find_or_add(table, capacity, last))
		return false;
	if (first->eax < last)
		first->eax = last;
	for (uint32_t i = 0; i < table->nent; i++)
		amend_entry(vcpu->pmu, &table->entries[i]);
	return true;
}
