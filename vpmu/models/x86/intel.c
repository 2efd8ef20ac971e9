// SPDX-License-Identifier: MIT
/* Intel's architectural performance monitoring, versions 2 to 5. */
#include "models/x86/intel.h"

#include "core/error.h"
#include "models/x86/metrics.h"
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

#define FIXED_OS BIT(0)
#define FIXED_USR BIT(1)
#define FIXED_ANY_THREAD BIT(2)
#define FIXED_PMI BIT(3)
#define FIXED_ALL_ADAPTIVE (FIXED_ADAPTIVE * 0x1111)
#define FIXED_SLOTS_FIELD \
	((LOW_BITS(FIXED_CTRL_BITS) | FIXED_ADAPTIVE) << SLOTS_COUNTER * FIXED_CTRL_BITS)

#define GLOBAL_SLOTS BIT(GLOBAL_FIXED0 + SLOTS_COUNTER)
#define GLOBAL_TOP_DOWN (GLOBAL_SLOTS | GLOBAL_METRICS)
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

#define CAPABILITY_LBR_FLAGS_IN_SOURCE 4
#define CAPABILITY_LBR_WITH_INFO 5
#define CAPABILITY_PEBS_TRAP BIT(6)
#define CAPABILITY_PEBS_REGISTERS BIT(7)
#define CAPABILITY_PEBS_FORMAT_SHIFT 8
#define CAPABILITY_FULL_WIDTH BIT(13)
#define CAPABILITY_PEBS_BASELINE BIT(14)
#define CAPABILITY_METRICS BIT(15)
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

static uint64_t evtsel_bits(const struct vpmu_model *model)
{
	return (UINT32_MAX & ~bits_if(!model_has(model, INTEL_V3), EVTSEL_ANY_THREAD)) |
	       bits_if(model_has(model, INTEL_ADAPTIVE_PEBS), EVTSEL_ADAPTIVE);
}

static uint64_t fixed_ctrl_bits(const struct vpmu_model *model)
{
	uint64_t field = FIXED_OS | FIXED_USR | FIXED_PMI |
			 bits_if(model_has(model, INTEL_V3), FIXED_ANY_THREAD) |
			 bits_if(model_has(model, INTEL_ADAPTIVE_PEBS), FIXED_ADAPTIVE);
	uint64_t bits = 0;

	for (unsigned int i = 0; i < model->info.fixed_counters; i++)
		bits |= field << (i * FIXED_CTRL_BITS);
	return bits;
}

static uint64_t global_ctrl_bits(const struct vpmu_model *model)
{
	return counter_bits(model) | bits_if(model_has(model, TOP_DOWN), GLOBAL_METRICS);
}

static uint64_t settable_status_bits(const struct vpmu_model *model)
{
	return global_ctrl_bits(model) | STATUS_BUFFER |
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

/* Five-level paging came with Ice Lake. */
static bool is_canonical(const struct vpmu_model *model, uint64_t address)
{
	unsigned int bits = model_has(model, INTEL_V5) ? 57 : 48;

	return address + BIT(bits - 1) < BIT(bits);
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

static uint64_t lbr_format(const struct vpmu_model *model)
{
	return model_has(model, INTEL_V4) ? CAPABILITY_LBR_WITH_INFO :
					    CAPABILITY_LBR_FLAGS_IN_SOURCE;
}

static uint64_t capabilities(const struct vpmu *pmu, unsigned int index)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t recording = CAPABILITY_PEBS_TRAP | CAPABILITY_PEBS_REGISTERS |
			     pebs_format(model) << CAPABILITY_PEBS_FORMAT_SHIFT;

	(void)index;
	return bits_if(pmu_records(pmu), recording) |
	       bits_if(pmu_has(pmu, INTEL_LBR), lbr_format(model)) |
	       bits_if(pmu_has(pmu, INTEL_ADAPTIVE_PEBS), CAPABILITY_PEBS_BASELINE) |
	       bits_if(pmu_has(pmu, TOP_DOWN), CAPABILITY_METRICS) |
	       bits_if(model_has(model, INTEL_FULL_WIDTH), CAPABILITY_FULL_WIDTH);
}

static uint64_t counters_in_use(const struct vpmu *pmu, unsigned int index)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t in_use =
		bits_if(pmu->controls[INTEL_PEBS_ENABLE] & pebs_counter_bits(model), INUSE_PMI);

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
	{ "cmask", 24, 8 }, { "adaptive", 34, 1 }, { 0 },
};

static const struct vpmu_field fixed_ctrl_fields[] = {
	{ "os0", 0, 1 }, { "usr0", 1, 1 }, { "any0", 2, 1 }, { "pmi0", 3, 1 },
	{ "os1", 4, 1 }, { "usr1", 5, 1 }, { "any1", 6, 1 }, { "pmi1", 7, 1 },
	{ "os2", 8, 1 }, { "usr2", 9, 1 }, { "any2", 10, 1 }, { "pmi2", 11, 1 },
	{ "os3", 12, 1 }, { "usr3", 13, 1 }, { "any3", 14, 1 }, { "pmi3", 15, 1 },
	{ "adaptive0", 32, 1 }, { "adaptive1", 36, 1 }, { "adaptive2", 40, 1 },
	{ "adaptive3", 44, 1 }, { 0 },
};

static const struct vpmu_field global_fields[] = {
	{ "pmc", 0, 8 }, { "fixed", 32, 4 }, { "metrics", 48, 1 }, { "lbrs-frozen", 58, 1 },
	{ "frozen", 59, 1 }, { "sgx", 60, 1 }, { "uncore", 61, 1 }, { "buffer", 62, 1 },
	{ "changed", 63, 1 }, { 0 },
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
	{ "pebs-format", 8, 4 }, { "full-width", 13, 1 }, { "pebs-baseline", 14, 1 },
	{ "metrics", 15, 1 }, { 0 },
};

static const struct vpmu_field pebs_fields[] = { { "pmc", 0, 4 }, { "latency", 32, 4 }, { 0 } };

static const struct vpmu_field adaptive_pebs_fields[] = {
	{ "pmc", 0, 8 }, { "fixed", 32, 4 }, { 0 },
};

static const struct vpmu_field pebs_data_fields[] = {
	{ "memory", 0, 1 }, { "gprs", 1, 1 }, { "xmms", 2, 1 }, { "lbrs", 3, 1 },
	{ "last-lbr", 24, 8 }, { 0 },
};

static const struct vpmu_field lbr_select_fields[] = {
	{ "no-os", 0, 1 }, { "no-usr", 1, 1 }, { "no-conditional", 2, 1 }, { "no-call", 3, 1 },
	{ "no-indirect-call", 4, 1 }, { "no-return", 5, 1 }, { "no-indirect-jump", 6, 1 },
	{ "no-jump", 7, 1 }, { "no-far", 8, 1 }, { "call-stack", 9, 1 }, { 0 },
};

#define LBR_BANK(address, name, text, first_slot, features) \
	{ MSR(address, name, text, .stride = 1), .needs = INTEL_LBR | (features), \
	  .bank = BANK_LISTED, .length = lbr_depth, .slot = (first_slot), .bits = UINT64_MAX, \
	  .recorded = true }

static const struct reg regs[] = {
	{ MSR(0x0c1, "IA32_PMC", "General counter; a write sign-extends bit 31", .stride = 1),
	  .bank = BANK_GENERAL, .storage = STORAGE_COUNTER, .write = WRITE_SIGN_EXTENDS },
	{ MSR(0x186, "IA32_PERFEVTSEL", "Event select", .stride = 1, .fields = evtsel_fields),
	  .bank = BANK_GENERAL, .slot = INTEL_EVTSEL0, .valid_bits = evtsel_bits,
	  .recording_bits = EVTSEL_ADAPTIVE },
	{ MSR(0x1a6, "MSR_OFFCORE_RSP", "What the two off-core response events count", .stride = 1,
	      .fields = offcore_fields),
	  .needs = INTEL_OFFCORE, .bank = BANK_LISTED, .limit = 2, .slot = INTEL_OFFCORE_RSP0,
	  .valid_bits = offcore_valid_bits },
	{ MSR(0x1c8, "MSR_LBR_SELECT", "Which branches the LBR stack leaves out",
	      .fields = lbr_select_fields),
	  .needs = INTEL_LBR, .slot = INTEL_LBR_SELECT, .bits = LOW_BITS(10) },
	{ MSR(0x1c9, "MSR_LASTBRANCH_TOS", "The LBR stack's newest entry", .stride = 0),
	  .needs = INTEL_LBR, .slot = INTEL_LBR_TOS, .valid_bits = lbr_top_bits, .recorded = true },
	{ MSR(0x1d9, "IA32_DEBUGCTL", "Recording branches, and freezing on an interrupt",
	      .fields = debugctl_fields),
	  .slot = INTEL_DEBUGCTL, .valid_bits = debugctl_bits, .recording_bits = DEBUGCTL_ALL_BTS,
	  .probed_bits = DEBUGCTL_FREEZE_IN_SMM },
	{ MSR(0x309, "IA32_FIXED_CTR", "Instructions, core cycles, reference cycles, and any slots",
	      .stride = 1),
	  .bank = BANK_FIXED, .storage = STORAGE_COUNTER },
	{ MSR(0x329, "IA32_PERF_METRICS", "Shares of the slots, in 255ths", .fields = metrics_fields),
	  .needs = TOP_DOWN, .storage = STORAGE_COMPUTED, .valid_bits = metrics_valid_bits,
	  .compute = metrics_read, .store = metrics_store },
	{ MSR(0x345, "IA32_PERF_CAPABILITIES", "Optional features", .read_only = true,
	      .fields = capability_fields),
	  .storage = STORAGE_COMPUTED, .write = WRITE_FAULTS, .compute = capabilities },
	{ MSR(0x38d, "IA32_FIXED_CTR_CTRL", "Fixed counters' control", .fields = fixed_ctrl_fields),
	  .slot = INTEL_FIXED_CTRL, .valid_bits = fixed_ctrl_bits,
	  .recording_bits = FIXED_ALL_ADAPTIVE, .top_down_bits = FIXED_SLOTS_FIELD },
	{ MSR(0x38e, "IA32_PERF_GLOBAL_STATUS", "Overflows", .read_only = true,
	      .fields = global_fields),
	  .slot = INTEL_STATUS, .write = WRITE_FAULTS, .valid_bits = status_bits,
	  .top_down_bits = GLOBAL_TOP_DOWN },
	{ MSR(0x38f, "IA32_PERF_GLOBAL_CTRL", "Lets each counter run", .fields = global_fields),
	  .slot = INTEL_GLOBAL_CTRL, .valid_bits = global_ctrl_bits, .top_down_bits = GLOBAL_TOP_DOWN },
	{ MSR(0x390, "IA32_PERF_GLOBAL_OVF_CTRL", "Clears status bits", .fields = global_fields),
	  .slot = INTEL_STATUS, .write = WRITE_CLEARS_BITS, .valid_bits = status_bits,
	  .top_down_bits = GLOBAL_TOP_DOWN },
	{ MSR(0x391, "IA32_PERF_GLOBAL_STATUS_SET", "Sets status bits", .fields = global_fields),
	  .needs = INTEL_V4, .slot = INTEL_STATUS, .write = WRITE_SETS_BITS,
	  .valid_bits = settable_status_bits, .top_down_bits = GLOBAL_TOP_DOWN },
	{ MSR(0x392, "IA32_PERF_GLOBAL_INUSE", "Counters that are programmed", .read_only = true,
	      .fields = inuse_fields),
	  .needs = INTEL_V4, .storage = STORAGE_COMPUTED, .write = WRITE_FAULTS,
	  .compute = counters_in_use },
	{ MSR(0x3f1, "IA32_PEBS_ENABLE", "Counters that leave records", .fields = pebs_fields),
	  .needs = RECORDING, .unless = INTEL_V5, .slot = INTEL_PEBS_ENABLE,
	  .bits = EARLY_PEBS_ENABLE_BITS },
	{ MSR(0x3f1, "IA32_PEBS_ENABLE", "Counters that leave records",
	      .fields = adaptive_pebs_fields),
	  .needs = INTEL_ADAPTIVE_PEBS, .slot = INTEL_PEBS_ENABLE, .valid_bits = counter_bits,
	  .top_down_bits = GLOBAL_SLOTS },
	{ MSR(0x3f2, "MSR_PEBS_DATA_CFG", "What an adaptive record holds", .fields = pebs_data_fields),
	  .needs = INTEL_ADAPTIVE_PEBS, .slot = INTEL_PEBS_DATA_CFG, .valid_bits = pebs_data_cfg_bits },
	{ MSR(0x3f6, "MSR_PEBS_LD_LAT", "Event 0x1cd counts loads slower than this", .stride = 0),
	  .needs = RECORDING, .slot = INTEL_LOAD_LATENCY, .bits = LOAD_LATENCY_BITS },
	{ MSR(0x4c1, "IA32_A_PMC", "General counter, written at full width", .stride = 1),
	  .needs = INTEL_FULL_WIDTH, .bank = BANK_GENERAL, .storage = STORAGE_COUNTER },
	{ MSR(0x600, "IA32_DS_AREA", "Where the PEBS and BTS buffers are described", .stride = 0),
	  .needs = RECORDING, .slot = INTEL_DS_AREA, .bits = UINT64_MAX, .accepts = is_canonical },
	LBR_BANK(0x680, "MSR_LASTBRANCH_FROM", "A branch's address", INTEL_LBR_FROM0, 0),
	LBR_BANK(0x6c0, "MSR_LASTBRANCH_TO", "A branch's target", INTEL_LBR_TO0, 0),
	LBR_BANK(0xdc0, "MSR_LBR_INFO", "Bit 63: it was mispredicted", INTEL_LBR_INFO0, INTEL_V4),
	{ RDPMC(0, "RDPMC", "General counter"),
	  .bank = BANK_GENERAL, .storage = STORAGE_COUNTER, .write = WRITE_FAULTS },
	{ { "RDPMC_METRICS", "IA32_PERF_METRICS", VPMU_SPACE_RDPMC, 0x20000000, .read_only = true,
	    .fields = metrics_fields },
	  .needs = TOP_DOWN, .storage = STORAGE_COMPUTED, .write = WRITE_FAULTS,
	  .compute = metrics_read },
	{ RDPMC(0x40000000, "RDPMC_FIXED", "Fixed counter"),
	  .bank = BANK_FIXED, .storage = STORAGE_COUNTER, .write = WRITE_FAULTS },
	{ { "the metrics as written", NULL, SPACE_INTERNAL, 0, .stride = 0 },
	  .needs = TOP_DOWN, .slot = INTEL_METRICS_WRITTEN, .valid_bits = metrics_valid_bits },
	{ { "the slots that the metrics were written for", NULL, SPACE_INTERNAL, 1, .stride = 0 },
	  .needs = TOP_DOWN, .slot = INTEL_METRICS_SLOTS, .bits = LOW_BITS(48) },
	{ { "the number of times that the metrics were restored", NULL, SPACE_INTERNAL, 2, .stride = 0 },
	  .needs = TOP_DOWN, .slot = INTEL_METRICS_RESTORES, .bits = UINT64_MAX },
};
/* clang-format on */

/* General counters start out allowed, for drivers that predate the global control. */
static void intel_reset(struct vpmu *pmu)
{
	pmu->controls[INTEL_GLOBAL_CTRL] = LOW_BITS(pmu->config.model->info.general_counters);
}

static struct counter_setup visible_setup(const struct vpmu *pmu, unsigned int counter)
{
	const struct vpmu_model *model = pmu->config.model;
	uint64_t evtsel = evtsel_of(pmu, counter);
	struct counter_setup setup = x86_evtsel_setup(evtsel);
	int response;

	/* Most counters are off, and every write to a global register comes here for each. */
	if (!(setup.enabled && (setup.filter & VPMU_ANY_PRIVILEGE)) && !pmu_records(pmu))
		return setup;
	response = offcore_register_of(model, setup.code);
	if (response >= 0) {
		setup.qualifier = pmu->controls[INTEL_OFFCORE_RSP0 + response];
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

/* A metric counts where and when the counter of slots does, if it is let run as well. */
static struct counter_setup metric_setup(const struct vpmu *pmu, unsigned int metric)
{
	struct counter_setup setup =
		visible_setup(pmu, pmu->config.model->info.general_counters + SLOTS_COUNTER);

	setup.events = metric_events(metric);
	setup.records = false;
	setup.held |= !(pmu->controls[INTEL_GLOBAL_CTRL] & GLOBAL_METRICS);
	return setup;
}

static struct counter_setup intel_setup(const struct vpmu *pmu, unsigned int counter)
{
	unsigned int visible = model_counters(pmu->config.model);

	return counter < visible ? visible_setup(pmu, counter) :
				   metric_setup(pmu, counter - visible);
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
static uint32_t config1_msr(const struct vpmu_model *model, uint64_t code)
{
	uint64_t event = code & (EVTSEL_EVENT | EVTSEL_UNIT_MASK);
	int response = offcore_register_of(model, event);

	if (response >= 0)
		return 0x1a6 + (uint32_t)response;
	switch (event) {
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
	struct reg_ref reg = model_find_reg(model, VPMU_SPACE_MSR, config1_msr(model, code));

	if (!config1) {
		*sum = model_decode(model, general_code_for(model, code));
		return true;
	}
	if (!config1_msr(model, code))
		return refuse(error, TAKES_NO_CONFIG1);
	/* Without its register, the event is absent. */
	if (!reg.row)
		return true;
	if (config1 & ~reg_valid_bits(model, reg))
		return refuse(error, "it sets bits that this PMU reserves");
	if (offcore_register_of(model, code) >= 0)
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
	metrics_list_patterns(&sink);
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
	uint32_t fixed = model->info.fixed_counters -
			 (model_has(model, TOP_DOWN) && !pmu_has(pmu, TOP_DOWN));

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
	cpuid->edx = fixed | model->fixed_width << 5;
	if (v5) {
		cpuid->ecx = (uint32_t)LOW_BITS(fixed);
		cpuid->edx |= CPUID_EDX_ANY_THREAD_DEPRECATED;
	}
}
