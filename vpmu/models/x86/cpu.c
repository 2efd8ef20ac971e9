// SPDX-License-Identifier: MIT
/* What an x86 CPU shows of its PMU outside the PMU's own registers, and which PMU it has. */
#include "core/quirk.h"
#include "core/register-file.h"
#include "models/x86/amd.h"
#include "models/x86/intel.h"

#define CPUID_EXT_ECX_IBS (1u << 10)
#define CPUID_EXT_ECX_PERFCTR_NB (1u << 24)
#define CPUID_EXT_ECX_PERFCTR_LLC (1u << 28)

#define MISC_ENABLE_PERFMON BIT(7)
#define MISC_ENABLE_NO_BTS BIT(11)
#define MISC_ENABLE_NO_PEBS BIT(12)

static bool is_listed(const struct cpu_range *range, unsigned int family, unsigned int number)
{
	for (; range && range->last_family; range++) {
		if (family >= range->first_family && family <= range->last_family &&
		    number >= range->first_model && number <= range->last_model)
			return true;
	}
	return false;
}

const struct vpmu_model *vpmu_x86_model_for_cpu(enum vpmu_vendor vendor, unsigned int family,
						unsigned int model)
{
	const struct vpmu_model *each, *similar = NULL;

	for (size_t i = 0; (each = vpmu_model_at(i)); i++) {
		if (each->info.architecture != VPMU_ARCHITECTURE_X86 || each->info.vendor != vendor)
			continue;
		if (is_listed(each->cpus, family, model))
			return each;
		if (is_listed(each->similar_cpus, family, model))
			similar = each;
	}
	return similar;
}

bool vpmu_x86_model_is_of_cpu(const struct vpmu_model *pmu, enum vpmu_vendor vendor,
			      unsigned int family, unsigned int model)
{
	return pmu->info.vendor == vendor && is_listed(pmu->cpus, family, model);
}

static bool is_intel(const struct vpmu *pmu)
{
	return pmu->config.model->info.vendor == VPMU_VENDOR_INTEL;
}

void vpmu_x86_amend_cpuid(const struct vpmu *pmu, uint32_t leaf, struct vpmu_cpuid *regs)
{
	switch (leaf) {
	case CPUID_FEATURES:
		regs->ecx &= ~(CPUID_ECX_DTES64 | CPUID_ECX_DS_CPL | CPUID_ECX_PDCM);
		regs->edx &= ~CPUID_EDX_DS;
		break;
	case CPUID_EXT_FEATURES:
		regs->ecx &= ~(CPUID_EXT_ECX_IBS | CPUID_EXT_ECX_PERFCTR_CORE |
			       CPUID_EXT_ECX_PERFCTR_NB | CPUID_EXT_ECX_PERFCTR_LLC);
		break;
	case CPUID_ARCH_PERFMON:
	case CPUID_EXT_PERFMON:
		*regs = (struct vpmu_cpuid){ 0 };
		break;
	default:
		return;
	}
	if (pmu->config.model->family == &intel_family)
		intel_fill_cpuid(pmu, leaf, regs);
	else if (pmu->config.model->family == &amd_family)
		amd_fill_cpuid(pmu, leaf, regs);
}

uint32_t vpmu_x86_last_cpuid_leaf(const struct vpmu *pmu)
{
	if (is_intel(pmu))
		return pmu->config.model->family == &intel_family ? CPUID_ARCH_PERFMON :
								    CPUID_FEATURES;
	return model_has(pmu->config.model, AMD_PERFMON_V2) ? CPUID_EXT_PERFMON :
							      CPUID_EXT_FEATURES;
}

uint64_t vpmu_x86_misc_enable_bits(const struct vpmu_model *model)
{
	return bits_if(model->info.vendor == VPMU_VENDOR_INTEL,
		       MISC_ENABLE_PERFMON | MISC_ENABLE_NO_BTS | MISC_ENABLE_NO_PEBS);
}

uint64_t vpmu_x86_amend_misc_enable(const struct vpmu *pmu, uint64_t value)
{
	return (value | vpmu_x86_misc_enable_bits(pmu->config.model)) &
	       ~bits_if(pmu_records(pmu), MISC_ENABLE_NO_BTS | MISC_ENABLE_NO_PEBS);
}

bool vpmu_x86_masks_lvtpc(const struct vpmu *pmu)
{
	return is_intel(pmu) && !(pmu->quirk_flags & QUIRK_LVTPC_NOT_MASKED);
}

bool vpmu_x86_counts_vmrun_in_guest(const struct vpmu *pmu)
{
	return pmu->quirk_flags & QUIRK_VMRUN_IN_GUEST;
}

bool vpmu_x86_interrupt_asserted(const struct vpmu *pmu)
{
	const struct vpmu_model *model = pmu->config.model;
	bool asserted = false;

	if (!model->family->interrupts_while_flagged || interrupt_is_withheld(pmu))
		return false;
	pmu_enter(pmu);
	for (unsigned int i = 0; i < model_counters(model); i++)
		asserted |= pmu->inputs[i].setup.interrupts && model->family->flagged(pmu, i);
	pmu_leave(pmu);
	return asserted;
}
