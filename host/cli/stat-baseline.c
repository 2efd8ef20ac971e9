// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "cli/claims.h"
#include "cli/print.h"
#include "cli/stat-baseline.h"
#include "cli/vm-options.h"

#define DEFAULT_THRESHOLD "1"

static struct baseline_job *job_of(void *target)
{
	return target;
}

static void set_path(void *target, const char *value)
{
	job_of(target)->path = value;
}

static void set_new_path(void *target, const char *value)
{
	job_of(target)->saved.path = value;
}

static void set_threshold(void *target, const char *value)
{
	job_of(target)->threshold = value;
}

const struct cli_option baseline_options[] = {
	{ "save-baseline", "FILE", set_new_path, "store the counts", 0 },
	{ "baseline", "FILE", set_path, "fail if a count has risen from the stored one", 0 },
	{ "threshold", "PERCENT", set_threshold, "the rise that passes (" DEFAULT_THRESHOLD ")",
	  0 },
	{ 0 },
};

static uint64_t parse_threshold(const char *text)
{
	if (!g_regex_match_simple("^(?=\\.?[0-9])[0-9]{0,4}(\\.[0-9]{1,4})?%?$", text, G_REGEX_RAW,
				  0))
		die("bad --threshold '%s'; give a percentage from 0 to 9999.9999, such as 0.5",
		    text);
	return (uint64_t)(g_ascii_strtod(text, NULL) * MILLION / 100 + 0.5);
}

/* One with the flat costs chooses them, so that it needs no option which its maker lacked. */
static void read_stored(struct baseline_job *job, struct vm_config *config)
{
	GError *error = NULL;

	if (!baseline_read(&job->stored, job->path, &error))
		die_of(error);
	if (!config->core.name && !config->model_clock && baseline_is_flat(&job->stored)) {
		config->core.name = VPMU_FLAT_CORE;
		vm_options_check(config, NULL);
	}
}

bool baseline_prepare(struct baseline_job *job, struct target *target)
{
	GError *error = NULL;

	if (job->threshold && !job->path)
		die("--threshold is for a comparison; add --baseline FILE");
	if (!job->path && !job->saved.path)
		return false;
	if (job->path && job->saved.path)
		die("choose one of --baseline and --save-baseline");
	if (!target->config.deterministic)
		die("a baseline needs a run that repeats; add --deterministic");
	claim_input("baseline", job->path);
	job->allowed_ppm = parse_threshold(job->threshold ?: DEFAULT_THRESHOLD);
	if (job->path)
		read_stored(job, &target->config);
	if (!baseline_describe(&job->run, target, &error) ||
	    (job->path && !baseline_check(&job->stored, job->path, &job->run, target, &error)))
		die_of(error);
	if (job->saved.path)
		output_prepare(&job->saved, "--save-baseline", "baseline");
	return true;
}

static void save(struct baseline_job *job)
{
	g_autofree char *text = baseline_text(&job->run);
	GError *error = NULL;

	if (!output_open(&job->saved, &error))
		die_of(error);
	fputs(text, job->saved.file);
	output_commit(&job->saved);
}

static bool judge(const struct baseline_job *job, const char *event)
{
	uint64_t now = json_object_get_uint64(json_object_object_get(job->run.counts, event));
	uint64_t before = json_object_get_uint64(json_object_object_get(job->stored.counts, event));
	bool passes = baseline_allows(before, now, job->allowed_ppm);
	double change = now == before ? 0 : 100 * ((double)now - (double)before) / (double)before;

	complain("%s: %s went from %" PRIu64 " to %" PRIu64 " (%+.4f%%; the threshold is %.8g%%)",
		 passes ? "ok" : "FAILED", event, before, now, change,
		 (double)job->allowed_ppm * 100 / MILLION);
	return passes;
}

static int compare(const struct baseline_job *job, const struct target *target)
{
	bool passes = true;

	for (guint i = 0; i < target->asked_events; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);
		g_autofree char *key = g_ascii_strdown(event->name, -1);

		if (baseline_compares(&job->stored, event))
			passes &= judge(job, key);
		else
			complain(
				"not compared: the baseline's %s include miss penalties, which this vpmu lacks",
				key);
	}
	return passes ? 0 : W_EXITCODE(EXIT_REGRESSED, 0);
}

int baseline_finish(struct baseline_job *job, const struct counting *counting, int status)
{
	GError *error = NULL;

	/* Failing early is the easiest way to a low count. */
	if (status) {
		complain("the run failed, so its counts were not %s",
			 job->path ? "compared" : "saved");
		return status;
	}
	if (!baseline_take_counts(&job->run, counting, &error))
		die_of(error);
	if (job->path)
		return compare(job, &counting->target);
	save(job);
	return 0;
}
