// SPDX-License-Identifier: MIT
/* AMD's core PMU: the legacy counters, PerfCtrCore and PerfMonV2. */
#include "models/x86/amd.h"

#include "models/x86/threshold.h"

enum {
	GLOBAL_CTL,
	GLOBAL_STATUS,
	PERF_CTL0,
};

#define LEGACY_COUNTERS 4

#define CTL_GUEST_ONLY BIT(40)
#define CTL_HOST_ONLY BIT(41)

#define CPUID_EAX_PERFMON_V2 (1u << 0)

static uint64_t ctl_bits(const struct vpmu_model *model)
{
	(void)model;
	return EVTSEL_CODE | EVTSEL_USR | EVTSEL_OS | EVTSEL_INT | EVTSEL_EN | EVTSEL_EVENT_HIGH |
	       CTL_GUEST_ONLY | CTL_HOST_ONLY;
}

static uint64_t counter_bits(const struct vpmu_model *model)
{
	return LOW_BITS(model->info.general_counters);
}

/* clang-format off */
static const struct vpmu_field ctl_fields[] = {
	{ "event", 0, 8 }, { "umask", 8, 8 }, { "usr", 16, 1 }, { "os", 17, 1 }, { "edge", 18, 1 },
	{ "int", 20, 1 }, { "en", 22, 1 }, { "inv", 23, 1 }, { "cmask", 24, 8 },
	{ "event-high", 32, 4 }, { "guest-only", 40, 1 }, { "host-only", 41, 1 }, { 0 },
};

static const struct vpmu_field global_fields[] = { { "ctr", 0, 6 }, { 0 } };

static const struct reg regs[] = {
	{ MSR(0xc0000300, "PERF_CNTR_GLOBAL_STATUS", "Overflows", .read_only = true,
	      .fields = global_fields),
	  .needs = AMD_PERFMON_V2, .slot = GLOBAL_STATUS, .write = WRITE_IGNORED,
	  .valid_bits = counter_bits },
	{ MSR(0xc0000301, "PERF_CNTR_GLOBAL_CTL", "Lets each counter run", .fields = global_fields),
	  .needs = AMD_PERFMON_V2, .slot = GLOBAL_CTL, .valid_bits = counter_bits },
	{ MSR(0xc0000302, "PERF_CNTR_GLOBAL_STATUS_CLR", "Clears status bits",
	      .fields = global_fields),
	  .needs = AMD_PERFMON_V2, .slot = GLOBAL_STATUS, .write = WRITE_CLEARS_BITS,
	  .valid_bits = counter_bits },
	{ MSR(0xc0000303, "PERF_CNTR_GLOBAL_STATUS_SET", "Sets status bits",
	      .fields = global_fields),
	  .needs = AMD_PERFMON_V2, .slot = GLOBAL_STATUS, .write = WRITE_SETS_BITS,
	  .valid_bits = counter_bits },
	{ MSR(0xc0010000, "PERF_LEGACY_CTL", "Event select", .stride = 1, .fields = ctl_fields),
	  .bank = BANK_GENERAL, .limit = LEGACY_COUNTERS, .slot = PERF_CTL0,
	  .valid_bits = ctl_bits },
	{ MSR(0xc0010004, "PERF_LEGACY_CTR", "Counter", .stride = 1),
	  .bank = BANK_GENERAL, .limit = LEGACY_COUNTERS, .storage = STORAGE_COUNTER },
	{ MSR(0xc0010200, "PERF_CTL", "Event select; the legacy ones are the first four",
	      .stride = 2, .fields = ctl_fields),
	  .needs = AMD_PERFCTR_CORE, .bank = BANK_GENERAL, .slot = PERF_CTL0,
	  .valid_bits = ctl_bits },
	{ MSR(0xc0010201, "PERF_CTR", "Counter; the legacy ones are the first four", .stride = 2),
	  .needs = AMD_PERFCTR_CORE, .bank = BANK_GENERAL, .storage = STORAGE_COUNTER },
	{ RDPMC(0, "RDPMC", "Counter"),
	  .bank = BANK_GENERAL, .storage = STORAGE_COUNTER, .write = WRITE_FAULTS },
};
/* clang-format on */

static bool has_global_registers(const struct vpmu *pmu)
{
	return model_has(pmu->config.model, AMD_PERFMON_V2);
}

/* Counters start out allowed, for drivers that predate the global control. */
static void amd_reset(struct vpmu *pmu)
{
	if (has_global_registers(pmu))
		pmu->controls[GLOBAL_CTL] = counter_bits(pmu->config.model);
}

static struct counter_setup amd_setup(const struct vpmu *pmu, unsigned int counter)
{
	uint64_t ctl = pmu->controls[PERF_CTL0 + counter];
	uint64_t only = ctl & (CTL_GUEST_ONLY | CTL_HOST_ONLY);
	struct counter_setup setup = x86_evtsel_setup(ctl);

	setup.code |= ctl & EVTSEL_EVENT_HIGH;
	if (only == CTL_GUEST_ONLY)
		setup.filter &= ~VPMU_IN_HOST;
	if (only == CTL_HOST_ONLY)
		setup.filter &= ~VPMU_IN_NESTED;
	setup.held = has_global_registers(pmu) && !(pmu->controls[GLOBAL_CTL] & BIT(counter));
	return setup;
}

static void amd_overflow(struct vpmu *pmu, uint32_t counters, bool interrupting)
{
	(void)interrupting;
	if (has_global_registers(pmu))
		pmu->controls[GLOBAL_STATUS] |= counters;
}

static bool amd_flagged(const struct vpmu *pmu, unsigned int counter)
{
	return pmu->controls[GLOBAL_STATUS] & BIT(counter);
}

const struct family amd_family = {
	.regs = regs,
	.reg_count = ARRAY_SIZE(regs),
	.drops_reserved_bits = true,
	.modifiers = EVTSEL_THRESHOLD,
	.modify = x86_apply_threshold,
	.format = &x86_evtsel_format,
	.list_patterns = x86_list_patterns,
	.reserves = x86_reserves,
	.reset = amd_reset,
	.setup = amd_setup,
	.overflow = amd_overflow,
	.flagged = amd_flagged,
};

void amd_fill_cpuid(const struct vpmu *pmu, uint32_t leaf, struct vpmu_cpuid *cpuid)
{
	if (leaf == CPUID_EXT_FEATURES && model_has(pmu->config.model, AMD_PERFCTR_CORE))
		cpuid->ecx |= CPUID_EXT_ECX_PERFCTR_CORE;
	if (leaf == CPUID_EXT_PERFMON && has_global_registers(pmu)) {
		cpuid->eax = CPUID_EAX_PERFMON_V2;
		cpuid->ebx = pmu->config.model->info.general_counters;
	}
}
