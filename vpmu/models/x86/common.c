// SPDX-License-Identifier: MIT
#include "models/x86/common.h"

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

static const struct vpmu_code_field code_fields[] = {
	{ "event", EVTSEL_EVENT | EVTSEL_EVENT_HIGH },
	{ "umask", EVTSEL_UNIT_MASK },
	{ "cmask", EVTSEL_CMASK },
	{ "edge", EVTSEL_EDGE },
	{ "inv", EVTSEL_INV },
	{ 0 },
};

const struct vpmu_format_info x86_evtsel_format = {
	.fields = code_fields,
	.config1_names =
		(const char *const[]){ "config1", "offcore_rsp", "ldlat", "frontend", NULL },
	.event_bits = EVTSEL_EVENT | EVTSEL_EVENT_HIGH,
	.unit_mask_bits = EVTSEL_UNIT_MASK,
	.threshold_bits = EVTSEL_THRESHOLD,
	.user_bits = EVTSEL_USR,
	.kernel_bits = EVTSEL_OS,
	.other_control_bits = EVTSEL_INT | EVTSEL_EN,
};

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
