// SPDX-License-Identifier: MIT
#include <errno.h>
#include <unistd.h>
#include "bench/charges.h"
#include "bench/libraries.h"
#include "bench/setup.h"
#include "bench/trial.h"
#include "measure/sampling.h"

#define PROFILE_TICK_MS 1000
#define LAST_LINES 10
#define LAST_BYTES 4096

struct trial *trial_for(const struct target *target, const char *directory, const char *input)
{
	struct trial *trial = g_new(struct trial, 1);

	*trial = (struct trial){ *target, directory, input, .status = STATUS_FAILED };
	trial->target.config.discards_writes = true;
	trial->target.config.env = strings_new();
	for (guint i = 0; i < target->config.env->len; i++)
		strings_add(trial->target.config.env, "%s", (char *)target->config.env->pdata[i]);
	return trial;
}

static bool add_counts(json_object *entry, const struct counting *counting, GError **error)
{
	const struct target *target = &counting->target;

	for (guint i = 0; i < target->asked_events; i++) {
		struct control_count row = counting_total(counting, i);

		if (!row.running_ns || row.running_ns != row.enabled_ns)
			return fail_with(
				error,
				"not every event was counted throughout, as a baseline needs; give others");
		json_set_count(json_section(entry, "counts"),
			       event_key(&g_array_index(target->events, struct event, i)),
			       row.count);
	}
	if (counting->region)
		json_set_count(entry, "entries", counting->region->entries);
	return true;
}

json_object *entries_of(struct counting *counting, GError **error)
{
	g_autoptr(json_object) entries = json_object_new_object();

	for (guint i = 0; counting_select(counting, i); i++) {
		const char *name =
			counting->target.scope.of_regions ? counting->region->name : WHOLE;

		if (!add_counts(json_section(entries, name), counting, error))
			return NULL;
	}
	return g_steal_pointer(&entries);
}

/* Returns whether the command has succeeded, and was measured to its end. */
static bool conclude(json_object *report, const struct target *target, bool complete,
		     GError **error)
{
	const struct vm_outcome *outcome = &target->outcome;

	if (outcome->error)
		return fail_with(error, "%s", outcome->error->message);
	json_set_count(report, "status", outcome->status);
	if (outcome->status)
		return false;
	return (complete || fail_with(error, "the VM ended without handing over its counts")) &&
	       scope_check(&target->scope, error);
}

static void count(const struct trial *trial, json_object *report, GError **error)
{
	struct counting counting = { .target = trial->target };
	struct target *target = &counting.target;
	gsize size = 0;
	const guchar *results;
	g_autofree char *encoded = NULL;

	if (!target_measure(target, false, counting_measure, &counting, error) ||
	    !conclude(report, target, counting.complete, error))
		return;
	json_set_count(report, "running-ns", counting_total(&counting, 0).running_ns);
	json_set_count(report, "idle-ns", target->outcome.idle_ns);
	json_object_object_add(report, "regions", entries_of(&counting, error));
	json_object_object_add(report, "libraries", libraries_used(target));
	results = target->outcome.results ? g_bytes_get_data(target->outcome.results, &size) : NULL;
	encoded = g_base64_encode(results, size);
	json_set_text(report, "results", encoded);
}

struct profiling {
	struct sampling sampling;
	struct charges *charges;
};

static bool wait_on(void *opaque G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
	return true;
}

static bool measure_profile(void *opaque, GError **error)
{
	struct profiling *profiling = opaque;

	if (!sampling_prepare(&profiling->sampling, error))
		return false;
	profiling->charges = charges_new(&profiling->sampling);
	return sampling_run(&profiling->sampling, PROFILE_TICK_MS, wait_on, NULL, error);
}

static void profile(const struct trial *trial, json_object *report, GError **error)
{
	struct profiling profiling = { .sampling = { trial->target, trial->period, strings_new(),
						     .info = { .is_exact = !trial->period,
							       .has_chains = true },
						     .varies_period = true } };
	struct target *target = &profiling.sampling.target;
	json_object *profiles = json_section(report, "regions");

	target->config.extra_stop_seconds = CENSUS_END_SECONDS;
	if (!sampling_open(&profiling.sampling, error) ||
	    !target_measure(target, true, measure_profile, &profiling, error) ||
	    !conclude(report, target, profiling.sampling.complete, error))
		return;
	for_each_member_of(total, trial->totals) {
		const struct region *region = g_hash_table_lookup(target->scope.by_name, total.key);

		if (region || !target->scope.of_regions)
			json_object_object_add(profiles, total.key,
					       charges_profile(profiling.charges, region,
							       json_object_get_uint64(total.val)));
	}
}

json_object *trial_run(struct trial *trial)
{
	json_object *report = json_object_new_object();
	g_autoptr(GError) error = NULL;

	if (chdir(trial->directory))
		fail_with(&error, "cannot enter '%s': %s", trial->directory, g_strerror(errno));
	else if (trial->totals)
		profile(trial, report, &error);
	else
		count(trial, report, &error);
	if (error) {
		json_set_text(report, "error", error->message);
		json_set_count(report, "status", STATUS_FAILED);
	}
	return report;
}

static void add_last_lines(GString *text, const GString *output)
{
	g_autofree char *plain =
		plain_text(output->str + output->len - MIN(output->len, LAST_BYTES), "\n\t");
	g_auto(GStrv) lines = g_strsplit(g_strchomp(plain), "\n", -1);
	guint count = g_strv_length(lines);

	for (guint i = count - MIN(count, LAST_LINES); i < count; i++)
		g_string_append_printf(text, "\n%s", lines[i]);
}

char *trial_failure(const struct trial *trial)
{
	g_autofree char *error = plain_text(trial->error ?: "", "");
	GString *text = g_string_new(error);

	if (!trial->error && WIFSIGNALED(trial->status))
		g_string_printf(text, "it died of a signal (%s)",
				g_strsignal(WTERMSIG(trial->status)));
	else if (!trial->error)
		g_string_printf(text, "it exited with %d", WEXITSTATUS(trial->status));
	if (trial->out && (!trial->err->len || !trial->error))
		add_last_lines(text, trial->out);
	if (trial->err)
		add_last_lines(text, trial->err);
	return g_string_free(text, FALSE);
}
