// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "bench/comparison.h"
#include "bench/libraries.h"
#include "bench/setup.h"
#include "cli/print.h"
#include "cli/stat-baseline.h"

/* A spread below this part of the threshold cannot make a run fail by chance. */
#define NARROW_SPREAD 10

static _Noreturn void refuse(const struct baseline_job *job, const GError *difference)
{
	die("the baseline '%s' does not compare: %s; run as it did, or make one with --save-baseline",
	    job->options.path, difference->message);
}

/* All of a baseline's regions have the same set-up. */
static const json_object *first_entry(const struct baseline_job *job)
{
	const struct baseline *stored = &job->options.stored;

	return baseline_entry(stored, NULL) ?:
					      json_first_member(baseline_named_entries(stored)).val;
}

static bool has_wide_spread(const struct baseline_job *job, const json_object *entry)
{
	for_each_member_of(spread, json_member(entry, "spreads")) {
		struct figure figure = figure_in(entry, spread.key);

		if (figure.least != figure.most &&
		    spread_ppm(figure) >= job->options.allowed_ppm / NARROW_SPREAD)
			return true;
	}
	return false;
}

/* An older baseline was saved with no look at the clock. */
static bool needs_variations(const struct baseline_job *job)
{
	const json_object *first = job->options.path ? first_entry(job) : NULL;
	bool is_needed =
		!json_member(first, "spreads") || job->seems_harness || has_wide_spread(job, first);

	for_each_member_of(named, baseline_named_entries(&job->options.stored))
		is_needed |= has_wide_spread(job, named.val);
	return is_needed;
}

/* They come first, since the real run may change the files that they need. */
static void run_variations(struct baseline_job *job, const struct target *target)
{
	struct recipe recipe = { .directory = ".", .input = keep_input(&target->config) };
	struct target neutral = *target;
	struct subject subject = { .recipe = &recipe, .target = &neutral };
	struct pool pool = pool_for(&target->config, 0);
	g_autoptr(GPtrArray) trials = g_ptr_array_new();

	if (!neutral_settle(&neutral.config, target->command, ".", NULL))
		return;
	series_plan_variations(&subject, &job->series, trials);
	pool_run(&pool, trials);
}

/* Gives the entry its spreads, if the variations have run. */
static void note_spreads(const struct baseline_job *job, const struct target *target,
			 const char *region, json_object *entry)
{
	for (guint i = 0; i < target->asked_events; i++) {
		const struct event *event = &g_array_index(target->events, struct event, i);
		uint64_t counts[VARIATIONS];

		if (series_counts(&job->series, region, event_key(event), counts) &&
		    !spread_note(entry, event_key(event), counts, event, job->seems_harness))
			die("the command does less work when the clock runs faster, so slower code would pass; "
			    "use 'vpmu bench', which gives a harness's cost for one iteration, or give it a fixed amount of work");
	}
}

static const struct trial *failed_variation(const struct baseline_job *job)
{
	for (unsigned int i = 0; i < VARIATIONS && job->series.trials[i]; i++)
		if (job->series.trials[i]->status)
			return job->series.trials[i];
	return NULL;
}

/* That spares the real run, which may be long. */
static void refuse_clock_work(const struct baseline_job *job, const struct target *target)
{
	const struct trial *first = failed_variation(job) ? NULL : job->series.trials[0];

	for_each_member_of(region, first ? json_member(first->report, "regions") : NULL)
		note_spreads(job, target, region.key, region.val);
}

bool baseline_prepare(struct baseline_job *job, struct target *target)
{
	struct baseline_options *options = &job->options;
	const json_object *stored;
	GError *error = NULL;

	if ((options->path || options->saved.path) && !target->config.deterministic)
		die("a baseline needs a run that repeats; add --deterministic");
	baseline_options_open(options, &target->config);
	if (!options->path && !options->saved.path)
		return false;
	stored = options->path ? first_entry(job) : NULL;
	if (target->command && (!stored || setup_is_neutral(json_member(stored, "setup"))) &&
	    !neutral_settle(&target->config, target->command, ".", &error))
		die_of(error);
	job->setup =
		check_events_count(target, &error) ? setup_describe(target, ".", &error) : NULL;
	if (!job->setup)
		die_of(error);
	if (options->path && setup_is_of_suite(json_member(stored, "setup")))
		die("the baseline '%s' is a suite's; use 'vpmu bench'", options->path);
	if (options->path &&
	    !check_comparable(&options->stored, stored, job->setup, target, &error))
		refuse(job, error);
	if (stored && target->command && !target->config.neutral)
		complain(
			"this baseline does not say which variables and libraries it had, and it depends on paths and users; save it again");
	job->seems_harness = target->command && harness_of(&target->config, target->command, ".");
	if (target->command && needs_variations(job))
		run_variations(job, target);
	refuse_clock_work(job, target);
	return true;
}

static void warn_of_spread(const struct baseline_job *job, const char *subject,
			   struct figure figure)
{
	if (spread_ppm(figure) > job->options.allowed_ppm)
		complain(WIDE_SPREAD_FORMAT, subject, (double)spread_ppm(figure) * 100 / MILLION);
}

static char *subject_of(const char *key, const char *region)
{
	return region ? g_strdup_printf("%s in '%s'", key, region) : g_strdup(key);
}

static bool judge(const struct baseline_job *job, const json_object *stored,
		  const json_object *entry, const char *region, const struct event *event)
{
	const char *obstacle = obstacle_to(&job->options.stored, stored, job->setup, event);
	struct comparison comparison =
		compare_count(stored, entry, event_key(event), job->options.allowed_ppm);
	g_autofree char *subject = subject_of(comparison.key, region);

	if (obstacle) {
		complain("not compared: %s, as for the baseline %s", subject, obstacle);
		return true;
	}
	complain("%s: %s went from %" PRIu64 " to %" PRIu64 " (%+.4f%%; the threshold is %.8g%%)",
		 comparison.verdict == VERDICT_REGRESSED ? "FAILED" : "ok", subject,
		 comparison.before.value, comparison.now.value,
		 percent_change(comparison.before.value, comparison.now.value),
		 (double)job->options.allowed_ppm * 100 / MILLION);
	warn_of_spread(job, subject, comparison.before);
	return comparison.verdict != VERDICT_REGRESSED;
}

static int compare(const struct baseline_job *job, const struct target *target,
		   const json_object *entries)
{
	const struct baseline *baseline = &job->options.stored;
	bool passes = true, has_compared = false;
	GError *error = NULL;

	for_each_member_of(stored, baseline_named_entries(baseline))
		if (!json_member(entries, stored.key))
			complain("missing: the region '%s'", stored.key);
	for_each_member_of(run, entries) {
		const char *region = target->scope.of_regions ? run.key : NULL;
		const json_object *stored = baseline_entry(baseline, region);

		if (!libraries_fit(json_member(stored, "libraries"),
				   json_member(run.val, "libraries"), &error))
			refuse(job, error);
		if (!stored)
			complain("new: the region '%s'", run.key);
		has_compared |= stored != NULL;
		for (guint i = 0; stored && i < target->asked_events; i++)
			passes &= judge(job, stored, run.val, region,
					&g_array_index(target->events, struct event, i));
	}
	if (!has_compared)
		die("the baseline '%s' has none of these regions; make one with --save-baseline",
		    job->options.path);
	return passes ? 0 : STATUS_REGRESSED;
}

static void save(struct baseline_job *job, const struct target *target, const json_object *entries)
{
	struct baseline baseline = baseline_new();

	for_each_member_of(run, entries) {
		const char *region = target->scope.of_regions ? run.key : NULL;

		baseline_set_entry(&baseline, region, run.val);
		for_each_member_of(count, json_member(run.val, "counts")) {
			g_autofree char *subject = subject_of(count.key, region);

			warn_of_spread(job, subject, figure_in(run.val, count.key));
		}
	}
	baseline_options_save(&job->options, &baseline);
	baseline_clear(&baseline);
}

int baseline_finish(struct baseline_job *job, struct counting *counting, int status)
{
	const struct target *target = &counting->target;
	const struct trial *failed = failed_variation(job);
	g_autoptr(json_object) entries = NULL, libraries = NULL;
	GError *error = NULL;

	/* Failing early is the easiest way to a low count. */
	if (status) {
		complain("the run failed, so its counts were not %s",
			 job->options.path ? "compared" : "saved");
		return status;
	}
	if (failed && target->config.neutral)
		die("the command fails when its writes are thrown away, or with another seed, layout or rate of the clock, so its spread is not known: %s",
		    trial_failure(failed));
	entries = entries_of(counting, &error);
	if (!entries)
		die_of(error);
	libraries = target->config.neutral ? libraries_used(target) : NULL;
	for_each_member_of(run, entries) {
		json_object_object_add(run.val, "setup", json_object_get(job->setup));
		if (!libraries)
			continue;
		json_object_object_add(run.val, "libraries", json_object_get(libraries));
		note_spreads(job, target, run.key, run.val);
	}
	if (job->options.path)
		return compare(job, target, entries);
	save(job, target, entries);
	return 0;
}
