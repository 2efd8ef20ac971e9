// SPDX-License-Identifier: MIT
/* Intel's architectural performance monitoring, versions 2 to 5. */
#include "models/x86/intel.h"

#include "core/error.h"
#include "models/x86/pebs.h"
#include "models/x86/threshold.h"

_Static_assert(INTEL_CONTROLS <= MAX_CONTROLS, "the LBR stack needs room");

#define EVTSEL_ANY_THREAD BIT(21)
#define FRONTEND_CODE 0x01c6
/*
 * Perf's top-down formulas for a task need the reference cycles with only one thread awake. Those
 * are all of them on a core of one thread. On any other they are absent, as AnyThread's are.
 */
#define ONE_THREAD_ACTIVE_CODE 0x023c
#define ONE_THREAD_ACTIVE (REF_CYCLES | VPMU_BY_CYCLE)

/* Each fixed counter has four bits in FIXED_CTRL. */
#define FIXED_OS BIT(0)
#define FIXED_USR BIT(1)
#define FIXED_ANY_THREAD BIT(2)
#define FIXED_PMI BIT(3)
#define FIXED_CTRL_BITS 4

/* In the global registers, fixed counters start at this bit. */
#define GLOBAL_FIXED0 32
#define STATUS_COUNTERS_FROZEN BIT(59)
#define STATUS_SGX BIT(60)
#define STATUS_UNCORE BIT(61)
#define STATUS_CHANGED BIT(63)
#define INUSE_PMI BIT(63)

#define DEBUGCTL_BTF BIT(1)
#define DEBUGCTL_FREEZE_LBRS BIT(11)
#define DEBUGCTL_FREEZE_COUNTERS BIT(12)
#define DEBUGCTL_FREEZE_IN_SMM BIT(14)
#define DEBUGCTL_ALL_BTS                                                         \
	(DEBUGCTL_TR | DEBUGCTL_BTS | DEBUGCTL_BTINT | DEBUGCTL_BTS_OFF_KERNEL | \
	 DEBUGCTL_BTS_OFF_USER)

/* Bit 63 is Sandy Bridge's, whose driver may meet the haswell model. It does nothing. */
#define PEBS_ENABLE_BITS \
	(LOW_BITS(PEBS_COUNTERS) | LOW_BITS(PEBS_COUNTERS) << PEBS_LATENCY0 | BIT(63))
#define ADDRESS_BITS 48

#define CAPABILITY_LBR_FLAGS_IN_SOURCE 4
#define CAPABILITY_LBR_WITH_INFO 5
#define CAPABILITY_PEBS_TRAP BIT(6)
#define CAPABILITY_PEBS_REGISTERS BIT(7)
#define CAPABILITY_PEBS_FORMAT_SHIFT 8
#define CAPABILITY_FULL_WIDTH BIT(13)
#define CPUID_EDX_ANY_THREAD_DEPRECATED (1u << 15)

/* In the order of their bits in CPUID. The last came with version 5. */
static const uint16_t architectural_events[] = {
	0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5, 0x01a4,
};

/* What each fixed counter counts, as a general counter's code. Any further one is absent. */
static uint64_t fixed_counter_code(unsigned int fixed)
{
	static const uint16_t codes[] = { 0x00c0, 0x003c, 0x013c, 0x01a4 };

	return fixed < ARRAY_SIZE(codes) ? codes[fixed] : 0;
}

static uint64_t global_bit(const struct vpmu_model *model, unsigned int counter)
{
	unsigned int general = model->info.general_counters;

	return BIT(counter < general ? counter : GLOBAL_FIXED0 + counter - general);
}

static uint64_t evtsel_bits(const struct vpmu_model *model)
{
	return UINT32_MAX & ~bits_if(!model_has(model, INTEL_V3), EVTSEL_ANY_THREAD);
}

static uint64_t fixed_ctrl_bits(const struct vpmu_model *model)
{
	uint64_t field = FIXED_OS | FIXED_USR | FIXED_PMI |
			 bits_if(model_has(model, INTEL_V3), FIXED_ANY_THREAD);
	uint64_t bits = 0;

	for (unsigned int i = 0; i < model->info.fixed_counters; i++)
		bits |= field << (i * FIXED_CTRL_BITS);
	return bits;
}

static uint64_t counter_bits(const struct vpmu_model *model)
{
	return LOW_BITS(model->info.general_counters) | LOW_BITS(model->info.fixed_counters)
								<< GLOBAL_FIXED0;
}

static uint64_t settable_status_bits(const struct vpmu_model *model)
{
	return counter_bits(model) | STATUS_BUFFER |
	       bits_if(model_has(model, INTEL_V3), STATUS_UNCORE) |
	       bits_if(model_has(model, INTEL_V4),
		       STATUS_LBRS_FROZEN | STATUS_COUNTERS_FROZEN | STATUS_SGX);
}

static uint64_t status_bits(const struct vpmu_model *model)
{
	return settable_status_bits(model) | STATUS_CHANGED;
}

/* BTF does nothing, nor LBR without a stack, but CPUID cannot say so and kernels do not check. */
static uint64_t debugctl_bits(const struct vpmu_model *model)
{
	return DEBUGCTL_LBR | DEBUGCTL_BTF | DEBUGCTL_FREEZE_LBRS | DEBUGCTL_FREEZE_COUNTERS |
	       bits_if(model_has(model, RECORDING), DEBUGCTL_ALL_BTS);
}

static uint64_t lbr_top_bits(const struct vpmu_model *model)
{
	return lbr_depth(model) - 1;
}

static bool is_canonical(uint64_t address)
{
	return address + BIT(ADDRESS_BITS - 1) < BIT(ADDRESS_BITS);
}

/* A counter's event select; for a fixed counter, one that would do the same. */
static uint64_t evtsel_of(const struct vpmu *pmu, unsigned int counter)
{
	unsigned int general = pmu->config.model->info.general_counters;
	unsigned int fixed = counter - general;
	uint64_t field;

	if (counter < general)
		return pmu->controls[INTEL_EVTSEL0 + counter];
	field = pmu->controls[INTEL_FIXED_CTRL] >> (fixed * FIXED_CTRL_BITS);
	return fixed_counter_code(fixed) | EVTSEL_EN | bits_if(field & FIXED_OS, EVTSEL_OS) |
	       bits_if(field & FIXED_USR, EVTSEL_USR) |
	       bits_if(field & FIXED_ANY_THREAD, EVTSEL_ANY_THREAD) |
	       bits_if(field & FIXED_PMI, EVTSEL_INT);
}

static uint64_t capabilities(const struct vpmu *pmu, unsigned int index)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t recording = CAPABILITY_PEBS_TRAP | CAPABILITY_PEBS_REGISTERS |
			     pebs_format(model) << CAPABILITY_PEBS_FORMAT_SHIFT |
			     (model_has(model, INTEL_V4) ? CAPABILITY_LBR_WITH_INFO :
							   CAPABILITY_LBR_FLAGS_IN_SOURCE);

	(void)index;
	return bits_if(pmu_records(pmu), recording) |
	       bits_if(model_has(model, INTEL_FULL_WIDTH), CAPABILITY_FULL_WIDTH);
}

static uint64_t counters_in_use(const struct vpmu *pmu, unsigned int index)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t in_use =
		bits_if(pmu->controls[INTEL_PEBS_ENABLE] & LOW_BITS(PEBS_COUNTERS), INUSE_PMI);

	(void)index;
	for (unsigned int i = 0; i < model_counters(model); i++) {
		uint64_t claim =
			i < model->info.general_counters ? EVTSEL_EVENT : EVTSEL_OS | EVTSEL_USR;
		uint64_t evtsel = evtsel_of(pmu, i);

		in_use |= bits_if(evtsel & claim, global_bit(model, i)) |
			  bits_if(evtsel & EVTSEL_INT, INUSE_PMI);
	}
	return in_use;
}

/* clang-format off */
static const struct vpmu_field evtsel_fields[] = {
	{ "event", 0, 8 }, { "umask", 8, 8 }, { "usr", 16, 1 }, { "os", 17, 1 }, { "edge", 18, 1 },
	{ "pc", 19, 1 }, { "int", 20, 1 }, { "any", 21, 1 }, { "en", 22, 1 }, { "inv", 23, 1 },
	{ "cmask", 24, 8 }, { 0 },
};

static const struct vpmu_field fixed_ctrl_fields[] = {
	{ "os0", 0, 1 }, { "usr0", 1, 1 }, { "any0", 2, 1 }, { "pmi0", 3, 1 },
	{ "os1", 4, 1 }, { "usr1", 5, 1 }, { "any1", 6, 1 }, { "pmi1", 7, 1 },
	{ "os2", 8, 1 }, { "usr2", 9, 1 }, { "any2", 10, 1 }, { "pmi2", 11, 1 },
	{ "os3", 12, 1 }, { "usr3", 13, 1 }, { "any3", 14, 1 }, { "pmi3", 15, 1 }, { 0 },
};

static const struct vpmu_field global_fields[] = {
	{ "pmc", 0, 8 }, { "fixed", 32, 4 }, { "lbrs-frozen", 58, 1 }, { "frozen", 59, 1 },
	{ "sgx", 60, 1 }, { "uncore", 61, 1 }, { "buffer", 62, 1 }, { "changed", 63, 1 }, { 0 },
};

static const struct vpmu_field inuse_fields[] = {
	{ "pmc", 0, 8 }, { "fixed", 32, 4 }, { "pmi", 63, 1 }, { 0 },
};

static const struct vpmu_field debugctl_fields[] = {
	{ "lbr", 0, 1 }, { "btf", 1, 1 }, { "tr", 6, 1 }, { "bts", 7, 1 }, { "btint", 8, 1 },
	{ "bts-off-os", 9, 1 }, { "bts-off-usr", 10, 1 }, { "freeze-lbrs", 11, 1 },
	{ "freeze-counters", 12, 1 }, { 0 },
};

static const struct vpmu_field capability_fields[] = {
	{ "lbr-format", 0, 6 }, { "pebs-trap", 6, 1 }, { "pebs-registers", 7, 1 },
	{ "pebs-format", 8, 4 }, { "full-width", 13, 1 }, { 0 },
};

static const struct vpmu_field pebs_fields[] = { { "pmc", 0, 4 }, { "latency", 32, 4 }, { 0 } };

static const struct vpmu_field lbr_select_fields[] = {
	{ "no-os", 0, 1 }, { "no-usr", 1, 1 }, { "no-conditional", 2, 1 }, { "no-call", 3, 1 },
	{ "no-indirect-call", 4, 1 }, { "no-return", 5, 1 }, { "no-indirect-jump", 6, 1 },
	{ "no-jump", 7, 1 }, { "no-far", 8, 1 }, { "call-stack", 9, 1 }, { 0 },
};

#define LBR_BANK(address, name, text, first_slot, features) \
	{ MSR(address, name, text, .stride = 1), .needs = RECORDING | (features), \
	  .bank = BANK_LISTED, .length = lbr_depth, .slot = (first_slot), .bits = UINT64_MAX, \
	  .recorded = true }

static const struct reg regs[] = {
	{ MSR(0x0c1, "IA32_PMC", "General counter; a write sign-extends bit 31", .stride = 1),
	  .bank = BANK_GENERAL, .storage = STORAGE_COUNTER, .write = WRITE_SIGN_EXTENDS },
	{ MSR(0x186, "IA32_PERFEVTSEL", "Event select", .stride = 1, .fields = evtsel_fields),
	  .bank = BANK_GENERAL, .slot = INTEL_EVTSEL0, .valid_bits = evtsel_bits },
	{ MSR(0x1a6, "MSR_OFFCORE_RSP", "What events 0x1b7 and 0x1bb count", .stride = 1,
	      .fields = offcore_fields),
	  .needs = INTEL_OFFCORE, .bank = BANK_LISTED, .limit = 2, .slot = INTEL_OFFCORE_RSP0,
	  .valid_bits = offcore_valid_bits },
	{ MSR(0x1c8, "MSR_LBR_SELECT", "Which branches the LBR stack leaves out",
	      .fields = lbr_select_fields),
	  .needs = RECORDING, .slot = INTEL_LBR_SELECT, .bits = LOW_BITS(10) },
	{ MSR(0x1c9, "MSR_LASTBRANCH_TOS", "The LBR stack's newest entry", .stride = 0),
	  .needs = RECORDING, .slot = INTEL_LBR_TOS, .valid_bits = lbr_top_bits, .recorded = true },
	{ MSR(0x1d9, "IA32_DEBUGCTL", "Recording branches, and freezing on an interrupt",
	      .fields = debugctl_fields),
	  .slot = INTEL_DEBUGCTL, .valid_bits = debugctl_bits, .recording_bits = DEBUGCTL_ALL_BTS,
	  .probed_bits = DEBUGCTL_FREEZE_IN_SMM },
	{ MSR(0x309, "IA32_FIXED_CTR", "Instructions, core cycles, reference cycles", .stride = 1),
	  .bank = BANK_FIXED, .storage = STORAGE_COUNTER },
	{ MSR(0x345, "IA32_PERF_CAPABILITIES", "Optional features", .read_only = true,
	      .fields = capability_fields),
	  .storage = STORAGE_COMPUTED, .write = WRITE_FAULTS, .compute = capabilities },
	{ MSR(0x38d, "IA32_FIXED_CTR_CTRL", "Fixed counters' control", .fields = fixed_ctrl_fields),
	  .slot = INTEL_FIXED_CTRL, .valid_bits = fixed_ctrl_bits },
	{ MSR(0x38e, "IA32_PERF_GLOBAL_STATUS", "Overflows", .read_only = true,
	      .fields = global_fields),
	  .slot = INTEL_STATUS, .write = WRITE_FAULTS, .valid_bits = status_bits },
	{ MSR(0x38f, "IA32_PERF_GLOBAL_CTRL", "Lets each counter run", .fields = global_fields),
	  .slot = INTEL_GLOBAL_CTRL, .valid_bits = counter_bits },
	{ MSR(0x390, "IA32_PERF_GLOBAL_OVF_CTRL", "Clears status bits", .fields = global_fields),
	  .slot = INTEL_STATUS, .write = WRITE_CLEARS_BITS, .valid_bits = status_bits },
	{ MSR(0x391, "IA32_PERF_GLOBAL_STATUS_SET", "Sets status bits", .fields = global_fields),
	  .needs = INTEL_V4, .slot = INTEL_STATUS, .write = WRITE_SETS_BITS,
	  .valid_bits = settable_status_bits },
	{ MSR(0x392, "IA32_PERF_GLOBAL_INUSE", "Counters that are programmed", .read_only = true,
	      .fields = inuse_fields),
	  .needs = INTEL_V4, .storage = STORAGE_COMPUTED, .write = WRITE_FAULTS,
	  .compute = counters_in_use },
	{ MSR(0x3f1, "IA32_PEBS_ENABLE", "Counters that leave records", .fields = pebs_fields),
	  .needs = RECORDING, .slot = INTEL_PEBS_ENABLE, .bits = PEBS_ENABLE_BITS },
	{ MSR(0x3f6, "MSR_PEBS_LD_LAT", "Event 0x1cd counts loads slower than this", .stride = 0),
	  .needs = RECORDING, .slot = INTEL_LOAD_LATENCY, .bits = LOW_BITS(16) },
	{ MSR(0x4c1, "IA32_A_PMC", "General counter, written at full width", .stride = 1),
	  .needs = INTEL_FULL_WIDTH, .bank = BANK_GENERAL, .storage = STORAGE_COUNTER },
	{ MSR(0x600, "IA32_DS_AREA", "Where the PEBS and BTS buffers are described", .stride = 0),
	  .needs = RECORDING, .slot = INTEL_DS_AREA, .bits = UINT64_MAX, .accepts = is_canonical },
	LBR_BANK(0x680, "MSR_LASTBRANCH_FROM", "A branch's address", INTEL_LBR_FROM0, 0),
	LBR_BANK(0x6c0, "MSR_LASTBRANCH_TO", "A branch's target", INTEL_LBR_TO0, 0),
	LBR_BANK(0xdc0, "MSR_LBR_INFO", "Bit 63: it was mispredicted", INTEL_LBR_INFO0, INTEL_V4),
	{ RDPMC(0, "RDPMC", "General counter"),
	  .bank = BANK_GENERAL, .storage = STORAGE_COUNTER, .write = WRITE_FAULTS },
	{ RDPMC(0x40000000, "RDPMC_FIXED", "Fixed counter"),
	  .bank = BANK_FIXED, .storage = STORAGE_COUNTER, .write = WRITE_FAULTS },
};
/* clang-format on */

/* General counters start out allowed, for drivers that predate the global control. */
static void intel_reset(struct vpmu *pmu)
{
	pmu->controls[INTEL_GLOBAL_CTRL] = LOW_BITS(pmu->config.model->info.general_counters);
}

static struct counter_setup intel_setup(const struct vpmu *pmu, unsigned int counter)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t evtsel = evtsel_of(pmu, counter);
	struct counter_setup setup = x86_evtsel_setup(evtsel);

	if ((setup.code == OFFCORE_CODE_0 || setup.code == OFFCORE_CODE_1) &&
	    model_has(model, INTEL_OFFCORE)) {
		setup.qualifier =
			pmu->controls[INTEL_OFFCORE_RSP0 + (setup.code == OFFCORE_CODE_1)];
		setup.events = offcore_events(model, setup.qualifier);
	}
	if ((evtsel & EVTSEL_ANY_THREAD) && !model_has(model, INTEL_V5))
		setup.filter |= VPMU_WITH_SIBLINGS;
	if (setup.code == ONE_THREAD_ACTIVE_CODE && model_has(model, INTEL_V3)) {
		setup.events = ONE_THREAD_ACTIVE;
		setup.filter |= VPMU_WITH_SIBLINGS;
	}
	if (pmu_records(pmu))
		pebs_amend_setup(pmu, counter, &setup);
	setup.held = !(pmu->controls[INTEL_GLOBAL_CTRL] & global_bit(model, counter)) ||
		     (pmu->controls[INTEL_STATUS] & STATUS_COUNTERS_FROZEN);
	return setup;
}

/* 0 if Linux has made up none for that fixed counter. */
static uint64_t made_up_code(const struct vpmu_model *model, unsigned int fixed)
{
	return model->info.fixed_codes ? model->info.fixed_codes[fixed] : 0;
}

static uint64_t general_code_for(const struct vpmu_model *model, uint64_t code)
{
	for (unsigned int i = 0; code && i < model->info.fixed_counters; i++) {
		if (code == made_up_code(model, i))
			return fixed_counter_code(i);
	}
	return code;
}

/* The MSR that Linux puts an event's config1 into, or 0. */
static uint32_t config1_msr(uint64_t code)
{
	switch (code & (EVTSEL_EVENT | EVTSEL_UNIT_MASK)) {
	case OFFCORE_CODE_0:
		return 0x1a6;
	case OFFCORE_CODE_1:
		return 0x1a7;
	case LOAD_LATENCY_CODE:
		return 0x3f6;
	case FRONTEND_CODE:
		return 0x3f7;
	default:
		return 0;
	}
}

static bool intel_decode(const struct vpmu_model *model, uint64_t code, uint64_t config1,
			 struct vpmu_sum *sum, struct vpmu_error *error)
{
	struct reg_ref reg = model_find_reg(model, VPMU_SPACE_MSR, config1_msr(code));

	if (!config1) {
		*sum = model_decode(model, general_code_for(model, code));
		return true;
	}
	if (!config1_msr(code))
		return refuse(error, TAKES_NO_CONFIG1);
	/* Without its register, the event is absent. */
	if (!reg.row)
		return true;
	if (config1 & ~reg_valid_bits(model, reg))
		return refuse(error, "it sets bits that this PMU reserves");
	if (code == OFFCORE_CODE_0 || code == OFFCORE_CODE_1)
		sum->set = offcore_events(model, config1);
	else if (code == LOAD_LATENCY_CODE)
		sum->set = loads_slower_than(config1);
	return true;
}

static void add_with_any_thread(void *opaque, const struct vpmu_event_pattern *pattern)
{
	const struct pattern_sink *sink = opaque;
	struct vpmu_event_pattern variant = *pattern;

	variant.code.mask |= EVTSEL_ANY_THREAD;
	sink->visit(sink->opaque, &variant);
	variant.code.value |= EVTSEL_ANY_THREAD;
	variant.any_thread = true;
	sink->visit(sink->opaque, &variant);
}

static void intel_list_patterns(const struct pattern_sink *outer)
{
	static const struct vpmu_event_pattern one_thread_active = {
		.code = { ONE_THREAD_ACTIVE_CODE, EVTSEL_CODE },
		.sum.set = ONE_THREAD_ACTIVE,
		.any_thread = true,
	};
	const struct vpmu_model *model = outer->model;
	struct pattern_sink next = *outer, sink = *outer;

	if (model_has(model, INTEL_V3) && !model_has(model, INTEL_V5))
		sink = (struct pattern_sink){ model, add_with_any_thread, &next };
	x86_list_patterns(&sink);
	if (model_has(model, INTEL_V3))
		outer->visit(outer->opaque, &one_thread_active);
	for (unsigned int i = 0; i < model->info.fixed_counters; i++) {
		if (made_up_code(model, i))
			patterns_add(&sink, made_up_code(model, i), EVTSEL_CODE,
				     model_decode(model, fixed_counter_code(i)));
	}
	if (model_has(model, INTEL_OFFCORE))
		offcore_list_patterns(&sink);
	if (model_has(model, RECORDING))
		pebs_list_patterns(&sink);
}

static void freeze_on_pmi(struct vpmu *pmu)
{
	uint64_t *controls = pmu->controls;
	bool lbrs = controls[INTEL_DEBUGCTL] & DEBUGCTL_FREEZE_LBRS;
	bool counters = controls[INTEL_DEBUGCTL] & DEBUGCTL_FREEZE_COUNTERS;

	if (model_has(pmu->config.model, INTEL_V4)) {
		controls[INTEL_STATUS] |= bits_if(lbrs, STATUS_LBRS_FROZEN) |
					  bits_if(counters, STATUS_COUNTERS_FROZEN);
	} else {
		controls[INTEL_DEBUGCTL] &= ~bits_if(lbrs, DEBUGCTL_LBR);
		controls[INTEL_GLOBAL_CTRL] &= ~bits_if(counters, UINT64_MAX);
	}
}

static void intel_overflow(struct vpmu *pmu, uint32_t counters, bool interrupting)
{
	for_each_bit(counter, counters)
		pmu->controls[INTEL_STATUS] |= global_bit(pmu->config.model, counter);
	if (interrupting)
		freeze_on_pmi(pmu);
}

static bool intel_flagged(const struct vpmu *pmu, unsigned int counter)
{
	return pmu->controls[INTEL_STATUS] & global_bit(pmu->config.model, counter);
}

const struct family intel_family = {
	.regs = regs,
	.reg_count = ARRAY_SIZE(regs),
	.modifiers = EVTSEL_THRESHOLD,
	.modify = x86_apply_threshold,
	.format = &x86_evtsel_format,
	.decode = intel_decode,
	.list_patterns = intel_list_patterns,
	.reserves = x86_reserves,
	.reset = intel_reset,
	.setup = intel_setup,
	.record = pebs_record,
	.overflow = intel_overflow,
	.flagged = intel_flagged,
};

static uint32_t absent_architectural_events(const struct vpmu *pmu, unsigned int count)
{
	uint32_t absent = 0;

	for (unsigned int i = 0; i < count; i++) {
		struct vpmu_sum sum = model_decode(pmu->config.model, architectural_events[i]);

		if (vpmu_sum_fidelity(pmu->config.source_ops, pmu->config.source, &sum) ==
		    VPMU_FIDELITY_ABSENT)
			absent |= 1u << i;
	}
	return absent;
}

void intel_fill_cpuid(const struct vpmu *pmu, uint32_t leaf, struct vpmu_cpuid *cpuid)
{
	const struct vpmu_model *model = pmu->config.model;
	bool v5 = model_has(model, INTEL_V5);
	uint32_t version = 2u + model_has(model, INTEL_V3) + model_has(model, INTEL_V4) + v5;
	uint32_t events = ARRAY_SIZE(architectural_events) - !v5;

	if (leaf == CPUID_FEATURES)
		cpuid->ecx |= CPUID_ECX_PDCM;
	if (leaf == CPUID_FEATURES && pmu_records(pmu)) {
		cpuid->ecx |= CPUID_ECX_DTES64 | CPUID_ECX_DS_CPL;
		cpuid->edx |= CPUID_EDX_DS;
	}
	if (leaf != CPUID_ARCH_PERFMON)
		return;
	cpuid->eax = version | model->info.general_counters << 8 | model->general_width << 16 |
		     events << 24;
	cpuid->ebx = absent_architectural_events(pmu, events);
	cpuid->edx = model->info.fixed_counters | model->fixed_width << 5;
	if (v5) {
		cpuid->ecx = (uint32_t)LOW_BITS(model->info.fixed_counters);
		cpuid->edx |= CPUID_EDX_ANY_THREAD_DEPRECATED;
	}
}
