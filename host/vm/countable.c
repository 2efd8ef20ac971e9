// SPDX-License-Identifier: MIT
#include <vpmu/host-source.h>
#include <vpmu/tally.h>
#include "vm/countable.h"
#include "events/event-rehearsal.h"

#define X86_CODE_BITS UINT64_C(0xfff84ffff)
#define USER_AND_KERNEL (UINT64_C(3) << 16)
#define ANY_THREAD (UINT64_C(1) << 21)
#define EVERYWHERE (VPMU_IN_USER | VPMU_IN_KERNEL | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY)

/* A source like the one that QEMU will make. */
struct trial {
	const struct vm_config *config;
	const struct vpmu_source_ops *ops;
	void *source;
	GArray *patterns;
};

static void never_due(void *cookie G_GNUC_UNUSED)
{
}

static bool opened(const struct trial *trial, int channel)
{
	if (channel >= 0)
		trial->ops->close(trial->source, channel);
	return channel >= 0;
}

static void try_pattern(void *opaque, const struct vpmu_event_pattern *pattern)
{
	const struct trial *trial = opaque;
	struct vpmu_selector selector = { pattern->events, EVERYWHERE };

	if (pattern->any_thread && trial->config->threads > 1)
		selector.filter |= VPMU_WITH_SIBLINGS;
	if (opened(trial, trial->ops->open(trial->source, &selector, never_due, NULL)))
		g_array_append_vals(trial->patterns, pattern, 1);
}

/* Linux makes up a code for each fixed counter, from its number. */
static void try_fixed_codes(struct trial *trial)
{
	const struct vpmu_model *model = trial->config->pmu;

	for (uint64_t i = 0; i < vpmu_model_info(model)->fixed_counters; i++) {
		struct vpmu_event_pattern pattern = {
			.code = { (i + 1) << 8, X86_CODE_BITS | ANY_THREAD },
			.events = fixed_code_events(model, (i + 1) << 8),
		};

		if (!pattern.events)
			continue;
		try_pattern(trial, &pattern);
		pattern.code.value |= ANY_THREAD;
		pattern.any_thread = true;
		try_pattern(trial, &pattern);
	}
}

static void try_model(struct trial *trial)
{
	vpmu_model_each_pattern(trial->config->pmu, try_pattern, trial);
	try_fixed_codes(trial);
}

static void try_emulated(struct trial *trial)
{
	struct vpmu_tally *tally = vpmu_tally_new();

	if (!tally)
		g_error("out of memory");
	vpmu_tally_hear_siblings(tally);
	trial->ops = vpmu_tally_ops();
	trial->source = tally;
	try_model(trial);
	vpmu_tally_free(tally);
}

/* The filter's words "raw" and rNNN pass codes to the host's counters as they are. */
static void try_raw_codes(const struct trial *trial, const char *filter)
{
	g_auto(GStrv) words = g_strsplit_set(filter ?: "", ",:", -1);

	for (char **word = words; *word; word++) {
		struct vpmu_event_pattern pattern = { .code = { 0, X86_CODE_BITS } };
		guint64 code = X86_CODE_BITS;

		if (!g_ascii_strcasecmp(*word, "raw"))
			pattern.code.mask = 0;
		else if (g_ascii_tolower(**word) != 'r' ||
			 !g_ascii_string_to_unsigned(*word + 1, 16, 0, X86_CODE_BITS, &code, NULL))
			continue;
		pattern.code.value = code & pattern.code.mask;
		if (opened(trial,
			   trial->ops->open_raw(trial->source, code, EVERYWHERE, never_due, NULL)))
			g_array_append_val(trial->patterns, pattern);
	}
}

/* The clock would give all of the time to a count of either privilege. */
static void require_both_privileges(GArray *patterns)
{
	for (guint i = 0; i < patterns->len; i++) {
		struct vpmu_bit_pattern *code =
			&g_array_index(patterns, struct vpmu_event_pattern, i).code;

		code->value |= USER_AND_KERNEL;
		code->mask |= USER_AND_KERNEL;
	}
}

static void say_nothing(void *opaque G_GNUC_UNUSED, const char *message G_GNUC_UNUSED)
{
}

static bool try_host(struct trial *trial)
{
	/* It never runs, so any signal and any rate will do. */
	struct vpmu_host_source_config wanted = {
		.size = sizeof(wanted),
		.kind = trial->config->source,
		.model = trial->config->pmu,
		.events = trial->config->event_filter,
		.kick_signal = SIGUSR1,
		.tsc_khz = 1,
		.log = say_nothing,
	};

	trial->ops = vpmu_host_source_ops();
	trial->source = vpmu_host_source_new(&wanted, NULL);
	if (!trial->source)
		return false;
	try_model(trial);
	try_raw_codes(trial, wanted.events);
	if (vpmu_host_source_kind(trial->source) == VPMU_HOST_SOURCE_CLOCK)
		require_both_privileges(trial->patterns);
	vpmu_host_source_free(trial->source);
	return true;
}

GArray *countable_events(const struct vm_config *config)
{
	struct trial trial = { config, .patterns = g_array_new(FALSE, FALSE,
							       sizeof(struct vpmu_event_pattern)) };

	if (!config->kvm)
		try_emulated(&trial);
	else if (!try_host(&trial))
		g_clear_pointer(&trial.patterns, g_array_unref);
	return trial.patterns;
}
