// SPDX-License-Identifier: MIT
#include <errno.h>
#include <vpmu/pmu.h>
#include <vpmu/recording.h>
#include <vpmu/tally.h>
#include "events/event-rehearsal.h"

#define MSR_EVENT_SELECT 0x186
#define MSR_FIXED_CONTROL 0x38d
#define SELECT_EVENT_AND_MASK 0xffff
#define SELECT_ANY_THREAD 0x200000
#define SELECT_COUNTING 0x430000
#define FIXED_COUNTING 3

static const struct {
	uint64_t code;
	unsigned int counter;
	const char *only_on;
} fixed_codes[] = {
	{ 0x100, 0, "icelake" }, /* INST_RETIRED:PREC_DIST */
	{ REF_CYCLES_CODE, 2, NULL },
};

static const struct {
	uint64_t code;
	uint32_t msr;
} second_registers[] = {
	{ 0x1b7, 0x1a6 }, /* OFFCORE_RESPONSE_0 */
	{ 0x1bb, 0x1a7 }, /* OFFCORE_RESPONSE_1 */
	{ 0x1cd, 0x3f6 }, /* MEM_TRANS_RETIRED:LOAD_LATENCY */
	{ 0x1c6, 0x3f7 }, /* FRONTEND_RETIRED */
};

static enum vpmu_fidelity has_everything(G_GNUC_UNUSED void *events,
					 G_GNUC_UNUSED enum vpmu_event event)
{
	return VPMU_FIDELITY_MODELLED;
}

/* With no channel open, the PMU has no use for the source's other operations. */
static int note_events(void *events, const struct vpmu_selector *selector,
		       G_GNUC_UNUSED vpmu_deadline_fn *due, G_GNUC_UNUSED void *cookie)
{
	*(uint64_t *)events = selector->events;
	return -ENOTSUP;
}

/* Nor can a counter overflow, but a PMU with PEBS, and so with load latency, must have these. */
static void no_interrupt(G_GNUC_UNUSED void *opaque)
{
}

static bool no_read(G_GNUC_UNUSED void *opaque, G_GNUC_UNUSED uint64_t address,
		    G_GNUC_UNUSED uint64_t *words, G_GNUC_UNUSED size_t count)
{
	return false;
}

static bool no_write(G_GNUC_UNUSED void *opaque, G_GNUC_UNUSED uint64_t address,
		     G_GNUC_UNUSED const uint64_t *words, G_GNUC_UNUSED size_t count)
{
	return false;
}

static void no_moment(G_GNUC_UNUSED void *opaque, G_GNUC_UNUSED struct vpmu_moment *moment)
{
}

static bool is_intel(const struct vpmu_model *model)
{
	const struct vpmu_model_info *info = vpmu_model_info(model);

	return info->vendor == VPMU_VENDOR_INTEL && info->architecture == VPMU_ARCHITECTURE_X86 &&
	       info->fixed_counters;
}

static struct vpmu *spare_pmu(const struct vpmu_model *model, uint64_t *events)
{
	static const struct vpmu_recorder recorder = { sizeof(recorder), no_read, no_write,
						       no_moment };
	static struct vpmu_source_ops ops;
	struct vpmu *pmu;

	ops = *vpmu_tally_ops();
	ops.fidelity = has_everything;
	ops.open = note_events;
	*events = 0;
	if (vpmu_new(&(struct vpmu_config){ .size = sizeof(struct vpmu_config),
					    .model = model,
					    .source_ops = &ops,
					    .source = events,
					    .interrupt = no_interrupt,
					    .recorder = &recorder },
		     &pmu))
		g_error("out of memory");
	return pmu;
}

uint64_t fixed_code_events(const struct vpmu_model *model, uint64_t code)
{
	uint64_t events = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(fixed_codes); i++) {
		const char *only_on = fixed_codes[i].only_on;
		struct vpmu *pmu;

		if (fixed_codes[i].code != code || !is_intel(model) ||
		    (only_on && !g_str_equal(only_on, vpmu_model_info(model)->name)))
			continue;
		pmu = spare_pmu(model, &events);
		vpmu_guest_write(pmu, VPMU_SPACE_MSR, MSR_FIXED_CONTROL,
				 FIXED_COUNTING << 4 * fixed_codes[i].counter);
		vpmu_free(pmu);
	}
	return events;
}

const char *second_code_events(const struct vpmu_model *model, uint64_t code, uint64_t config1,
			       uint64_t *events)
{
	const char *problem = NULL;
	uint32_t msr = 0;
	struct vpmu *pmu;

	for (size_t i = 0; is_intel(model) && i < G_N_ELEMENTS(second_registers); i++)
		if (second_registers[i].code == (code & SELECT_EVENT_AND_MASK))
			msr = second_registers[i].msr;
	if (!msr)
		return "that event takes none";
	/* The host counts each vCPU by itself. */
	*events = 0;
	if (code & SELECT_ANY_THREAD)
		return NULL;
	pmu = spare_pmu(model, events);
	/* Without the register, the event is absent. */
	if (vpmu_guest_write(pmu, VPMU_SPACE_MSR, msr, 0) == VPMU_ACCESS_OK) {
		if (vpmu_guest_write(pmu, VPMU_SPACE_MSR, msr, config1) == VPMU_ACCESS_OK)
			vpmu_guest_write(pmu, VPMU_SPACE_MSR, MSR_EVENT_SELECT,
					 code | SELECT_COUNTING);
		else
			problem = "it sets bits that this PMU reserves";
	}
	vpmu_free(pmu);
	return problem;
}
