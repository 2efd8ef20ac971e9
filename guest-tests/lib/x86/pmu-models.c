// SPDX-License-Identifier: MIT
/* The properties and events that each model must have. */
#include "x86/pmu.h"

/* clang-format off */
#define INTEL_EVENTS				\
	{ 0x00c0, INSTRUCTIONS },		\
	{ 0x003c, CYCLES },			\
	{ 0x013c, REFERENCE_CYCLES },		\
	{ 0x00c4, BRANCHES }

#define BRANCH_UMASKS_SINCE_HASWELL		\
	{ 0x02c4, CALLS },			\
	{ 0x08c4, RETURN },			\
	{ 0x10c4, NOT_TAKEN },			\
	{ 0x20c4, NEAR_TAKEN },			\
	{ 0x40c4, FAR },			\
	{ 0x4ac4, FAR | CALLS | RETURN },	\
	{ 0x22c4, NEAR_TAKEN }

#define AMD_EVENTS				\
	{ 0xc0, INSTRUCTIONS },			\
	{ 0x76, CYCLES },			\
	{ 0xc2, BRANCHES },			\
	{ 0xc4, NEAR_TAKEN | FAR },		\
	{ 0xc6, FAR },				\
	{ 0xc8, RETURN }

static const struct event core2_events[] = {
	INTEL_EVENTS,
	{ 0x0cc4, NEAR_TAKEN | FAR },
	{ 0x03c4, NOT_TAKEN },
	{ 0x0fc4, BRANCHES },
	{ 0x008b, CONDITIONAL },
	{ 0x008d, INDIRECT },
	{ 0x008f, RETURN },
	{ 0x0092, CALLS },
	{ 0x0094, CALL_INDIRECT },
	{ 0 },
};

static const struct event haswell_events[] = {
	INTEL_EVENTS,
	BRANCH_UMASKS_SINCE_HASWELL,
	{ 0x01c0, INSTRUCTIONS },
	{ 0x01c4, CONDITIONAL },
	{ 0x04c4, BRANCHES },
	{ 0 },
};

static const struct event icelake_events[] = {
	INTEL_EVENTS,
	BRANCH_UMASKS_SINCE_HASWELL,
	{ 0x01c4, TAKEN },
	{ 0x11c4, CONDITIONAL },
	{ 0x80c4, INDIRECT },
	{ 0 },
};

static const struct event k8_events[] = { AMD_EVENTS, { 0 } };

static const struct event zen2_events[] = { AMD_EVENTS, { 0xd1, CONDITIONAL }, { 0 } };

static const struct event zen4_events[] = {
	AMD_EVENTS,
	{ 0xd1, CONDITIONAL },
	{ 0x100000120, REFERENCE_CYCLES },
	{ 0 },
};

static const struct pmu_model models[] = {
	/* name, Intel version, general, fixed, width */
	{ "core2",   2, 2, 3, 40, .events = core2_events },
	{ "haswell", 3, 4, 3, 48, .events = haswell_events, .full_width_alias = true,
	  .recording = true, .lbr_stack = true, .offcore_bits = 0x3fffff8fff },
	{ "broadwell", 3, 4, 3, 48, .events = haswell_events, .full_width_alias = true,
	  .recording = true, .lbr_stack = true, .offcore_bits = 0x3fffff8fff },
	{ "skylake", 4, 4, 3, 48, .events = haswell_events, .full_width_alias = true,
	  .recording = true, .lbr_stack = true, .offcore_bits = 0x3fffff8fff },
	/* With flat costs, these two lack their fourth fixed counter. */
	{ "icelake", 5, 8, 3, 48, .events = icelake_events, .full_width_alias = true,
	  .recording = true, .lbr_stack = true, .offcore_bits = 0x3fffffbfff },
	{ "sapphirerapids", 5, 8, 3, 48, .events = icelake_events, .full_width_alias = true,
	  .recording = true, .offcore_bits = 0x3fffffffff },
	{ "k8",      0, 4, 0, 48, .events = k8_events },
	{ "zen2",    0, 6, 0, 48, .events = zen2_events, .perfctr_core = true },
	{ "zen4",    0, 6, 0, 48, .events = zen4_events, .perfctr_core = true, .perfmon_v2 = true },
};
/* clang-format on */

#define MOST_EVENTS 32

static struct event lacking[MOST_EVENTS];

const struct pmu_model *model, *kvm_host;
const struct event *const events_the_host_lacks = lacking;

static const struct pmu_model *model_named_by(const char *option)
{
	for (size_t i = 0; i < ARRAY_SIZE(models); i++)
		if (option_is(option, models[i].name))
			return &models[i];
	bail_out("no known model on the command line: append %s=skylake or the like", option);
}

static const struct event *find_event_of(const struct pmu_model *owner, unsigned int counts)
{
	for (const struct event *event = owner->events; event->counts; event++)
		if (event->counts == counts)
			return event;
	return NULL;
}

static void narrow_to_host(void)
{
	static struct event shared[MOST_EVENTS];
	static struct pmu_model narrowed;
	struct event *next_shared = shared, *next_lacking = lacking;

	for (const struct event *event = model->events; event->counts; event++)
		*(find_event_of(kvm_host, event->counts) ? next_shared++ : next_lacking++) = *event;
	narrowed = *model;
	narrowed.events = shared;
	model = &narrowed;
}

void choose_model(void)
{
	model = model_named_by("pmu");
	if (option_given("kvm-host")) {
		kvm_host = model_named_by("kvm-host");
		narrow_to_host();
	}
}

const struct event *find_event(unsigned int counts)
{
	return find_event_of(model, counts);
}

bool under_kvm(void)
{
	return kvm_host;
}

bool is_intel(void)
{
	return model->intel_version;
}

bool is_amd(void)
{
	return !is_intel();
}

bool has_intel_v4(void)
{
	return model->intel_version >= 4;
}

bool has_recording(void)
{
	/* Only a KVM guest is told its source. */
	return model->recording && !under_kvm() && !option_given("source");
}

bool has_adaptive_pebs(void)
{
	return has_recording() && model->intel_version >= 5;
}

bool has_lbr_stack(void)
{
	return has_recording() && model->lbr_stack;
}

bool has_global_control(void)
{
	return is_intel() || model->perfmon_v2;
}

bool has_status_set(void)
{
	return has_intel_v4() || model->perfmon_v2;
}
