// SPDX-License-Identifier: MIT
#include <vpmu/code.h>
#include <vpmu/host-source.h>
#include <vpmu/tally.h>
#include "vm/countable.h"
#include "vm/kvm-counting.h"

#define EVERYWHERE (VPMU_IN_USER | VPMU_IN_KERNEL | VPMU_ANY_NESTING | VPMU_ANY_ACTIVITY)

/* A source like the one that QEMU will make. */
struct trial {
	const struct vm_config *config;
	const struct vpmu_source_ops *ops;
	void *source;
	uint32_t filter;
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
	uint32_t filter = trial->filter;

	if (pattern->any_thread && trial->config->threads > 1)
		filter |= VPMU_WITH_SIBLINGS;
	if (opened(trial, vpmu_source_open(trial->ops, trial->source, &pattern->sum, filter,
					   never_due, NULL)))
		g_array_append_vals(trial->patterns, pattern, 1);
}

static void try_model(struct trial *trial)
{
	vpmu_model_each_pattern(trial->config->pmu, try_pattern, trial);
}

static struct vpmu_tally *emulated_tally(bool has_core)
{
	struct vpmu_tally *tally = vpmu_tally_new();

	if (!tally)
		g_error("out of memory");
	vpmu_tally_hear_siblings(tally);
	if (has_core)
		vpmu_tally_hear_core(tally, false);
	for (int event = 0; event < VPMU_EVENT_LIMIT; event++) {
		const struct vpmu_base_event_info *row = vpmu_base_event(event);

		if (row && row->instrumentation != VPMU_INSTRUMENT_CORE)
			vpmu_tally_hear_event(tally, event);
	}
	return tally;
}

static void try_emulated(struct trial *trial)
{
	struct vpmu_tally *tally = emulated_tally(trial->config->core.core);

	trial->ops = vpmu_tally_ops();
	trial->source = tally;
	try_model(trial);
	vpmu_tally_free(tally);
}

bool countable_when_emulated(const struct vpmu_sum *sum, bool has_core)
{
	struct vpmu_tally *tally = emulated_tally(has_core);
	int channel = vpmu_source_open(vpmu_tally_ops(), tally, sum, EVERYWHERE, never_due, NULL);

	vpmu_tally_free(tally);
	return channel >= 0;
}

/* The filter's words "raw" and rNNN pass codes to the host's counters as they are. */
static void try_raw_codes(const struct trial *trial, const char *filter)
{
	const struct vpmu_format_info *format = vpmu_model_format(trial->config->pmu);
	uint64_t code_bits = format->event_bits | format->unit_mask_bits | format->threshold_bits;
	g_auto(GStrv) words = g_strsplit_set(filter ?: "", ",:", -1);

	for (char **word = words; *word; word++) {
		struct vpmu_event_pattern pattern = { .code = { 0, code_bits } };
		guint64 code = code_bits;

		if (!g_ascii_strcasecmp(*word, "raw"))
			pattern.code.mask = 0;
		else if (g_ascii_tolower(**word) != 'r' ||
			 !g_ascii_string_to_unsigned(*word + 1, 16, 0, code_bits, &code, NULL))
			continue;
		pattern.code.value = code & pattern.code.mask;
		if (opened(trial, trial->ops->open_raw(trial->source, code, trial->filter,
						       never_due, NULL)))
			g_array_append_val(trial->patterns, pattern);
	}
}

/* Of the @bits, which are for privileges, a code must have just those in @value. */
static void require_privileges(GArray *patterns, uint64_t bits, uint64_t value)
{
	for (guint i = 0; i < patterns->len; i++) {
		struct vpmu_bit_pattern *code =
			&g_array_index(patterns, struct vpmu_event_pattern, i).code;

		code->value = (code->value & ~bits) | value;
		code->mask |= bits;
	}
}

static bool try_host(struct trial *trial)
{
	const struct vpmu_format_info *format = vpmu_model_format(trial->config->pmu);
	uint64_t both = format->user_bits | format->kernel_bits;

	trial->ops = vpmu_host_source_ops();
	trial->source = trial_source(trial->config, NULL);
	if (!trial->source)
		return false;
	if (source_counts_only_user_mode(trial->source))
		trial->filter &= ~VPMU_IN_KERNEL;
	try_model(trial);
	try_raw_codes(trial, trial->config->event_filter);
	if (source_counts_only_user_mode(trial->source))
		require_privileges(trial->patterns, format->kernel_bits, 0);
	/* The clock would give all of the time to a count of either privilege. */
	if (vpmu_host_source_kind(trial->source) == VPMU_HOST_SOURCE_CLOCK)
		require_privileges(trial->patterns, both, both);
	vpmu_host_source_free(trial->source);
	return true;
}

GArray *countable_events(const struct vm_config *config)
{
	struct trial trial = { config, .filter = EVERYWHERE,
			       .patterns = g_array_new(FALSE, FALSE,
						       sizeof(struct vpmu_event_pattern)) };

	if (!config->kvm)
		try_emulated(&trial);
	else if (!try_host(&trial))
		g_clear_pointer(&trial.patterns, g_array_unref);
	return trial.patterns;
}
