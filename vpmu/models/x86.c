// SPDX-License-Identifier: MIT
/* The parts of an x86 PMU that do not depend on the vendor, or that choose between the two. */
#include "core/quirk.h"
#include "models/amd.h"
#include "models/intel.h"

#define CPUID_EXT_ECX_IBS (1u << 10)
#define CPUID_EXT_ECX_PERFCTR_NB (1u << 24)
#define CPUID_EXT_ECX_PERFCTR_LLC (1u << 28)

#define MISC_ENABLE_PERFMON BIT(7)
#define MISC_ENABLE_NO_BTS BIT(11)
#define MISC_ENABLE_NO_PEBS BIT(12)

/* Reading 0 from one of these would pass for a measurement, or for a feature that is not there. */
static const struct vpmu_msr_range pmu_msrs[] = {
	{ 0x040, 0x047 }, /* Core 2's last-branch sources */
	{ 0x060, 0x067 }, /* and targets */
	{ 0x0c1, 0x0cc }, /* counters */
	{ 0x186, 0x193 }, /* event selects */
	{ 0x19c, 0x19c }, /* the core's temperature */
	{ 0x1a6, 0x1a7 }, /* off-core response */
	{ 0x1b1, 0x1b1 }, /* the package's temperature */
	{ 0x1c8, 0x1c9 }, /* last-branch filter and top of stack */
	{ 0x300, 0x318 }, /* NetBurst's counters, fixed counters */
	{ 0x329, 0x329 }, /* metrics */
	{ 0x345, 0x345 }, /* capabilities */
	{ 0x38d, 0x392 }, /* global control and status */
	{ 0x394, 0x395 }, /* uncore: the fixed counter */
	{ 0x3b0, 0x3b3 }, /* and the arbiter's */
	{ 0x3f1, 0x3f2 }, /* PEBS */
	{ 0x3f6, 0x3f7 }, /* PEBS load latency and front end */
	{ 0x4c1, 0x4cc }, /* full-width counters */
	{ 0x600, 0x600 }, /* debug store */
	{ 0x606, 0x606 }, /* energy: its unit */
	{ 0x611, 0x611 }, /* the package's */
	{ 0x619, 0x619 }, /* memory's */
	{ 0x639, 0x639 }, /* the cores' */
	{ 0x641, 0x641 }, /* graphics' */
	{ 0x64d, 0x64d }, /* the platform's */
	{ 0x64e, 0x64e }, /* productive cycles: perf's msr/pperf/ */
	{ 0x680, 0x69f }, /* last-branch sources */
	{ 0x6c0, 0x6df }, /* targets */
	{ 0x700, 0x76f }, /* uncore: the cache's counters */
	{ 0xdc0, 0xddf }, /* last-branch details */
	{ 0xe00, 0xfff }, /* uncore: a server's counters */
	{ 0xc0000300, 0xc0000303 }, /* PerfMonV2 */
	{ 0xc0010000, 0xc0010007 }, /* legacy counters */
	{ 0xc0010200, 0xc001021f }, /* core counters */
	{ 0xc0010230, 0xc001024f }, /* cache and fabric counters */
	{ 0xc0010299, 0xc001029b }, /* energy */
	{ 0xc0011030, 0xc001103d }, /* instruction-based sampling */
};

bool x86_reserves(enum vpmu_space space, uint32_t address)
{
	if (space != VPMU_SPACE_MSR)
		return space == VPMU_SPACE_RDPMC;
	for (size_t i = 0; i < ARRAY_SIZE(pmu_msrs); i++) {
		if (address >= pmu_msrs[i].first && address <= pmu_msrs[i].last)
			return true;
	}
	return false;
}

bool vpmu_x86_claimed_msrs(const struct vpmu_model *model, size_t index,
			   struct vpmu_msr_range *range)
{
	const struct vpmu_register_info *info;
	unsigned int count;

	if (index < ARRAY_SIZE(pmu_msrs)) {
		*range = pmu_msrs[index];
		return true;
	}
	index -= ARRAY_SIZE(pmu_msrs);
	for (size_t i = 0; (info = vpmu_model_register(model, i, &count)); i++) {
		if (info->space == VPMU_SPACE_MSR && index-- == 0) {
			range->first = info->address;
			range->last = info->address + (count - 1) * info->stride;
			return true;
		}
	}
	return false;
}

struct counter_setup x86_evtsel_setup(uint64_t evtsel)
{
	return (struct counter_setup){
		.code = evtsel & EVTSEL_CODE,
		.filter = (evtsel & EVTSEL_USR ? VPMU_IN_USER : 0) |
			  (evtsel & EVTSEL_OS ? VPMU_IN_KERNEL : 0) | VPMU_ANY_NESTING |
			  VPMU_ANY_ACTIVITY,
		.enabled = evtsel & EVTSEL_EN,
		.interrupts = evtsel & EVTSEL_INT,
	};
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

bool vpmu_x86_interrupt_asserted(const struct vpmu *pmu)
{
	const struct vpmu_model *model = pmu->config.model;
	bool asserted = false;

	if (!model->family->interrupts_while_flagged || interrupt_is_withheld(pmu))
		return false;
	pmu_enter(pmu);
	for (unsigned int i = 0; i < model_counters(model); i++)
		asserted |= pmu->taps[i].setup.interrupts && model->family->flagged(pmu, i);
	pmu_leave(pmu);
	return asserted;
}
