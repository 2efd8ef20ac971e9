// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "base/array.h"
#include "bench/blame.h"
#include "bench/gate.h"
#include "bench/libraries.h"
#include "bench/planning.h"
#include "bench/setup.h"

/* A rise of so many spreads needs no second look. */
#define PLAIN_RISE 10

/* A benchmark that has been measured, and where its counts come from. */
struct source {
	struct benchmark *benchmark;
	struct subject *subject;
	const char *region;
};

struct profiled {
	const struct subject *subject;
	const char *key;
	struct trial *trial;
};

#define for_each_source(each, sources) for_each_element(struct source, each, sources)

static bool is_under(const char *name, const char *section)
{
	return !section || !*section ||
	       (g_str_has_prefix(name, section) && strchr("/", name[strlen(section)]));
}

static const json_object *stored_entry(const struct gate *gate, const char *name)
{
	return gate->baseline ? baseline_entry(gate->baseline, name) : NULL;
}

static void refuse(struct benchmark *benchmark, const GError *difference)
{
	g_autofree char *why = g_strdup_printf(
		"the baseline does not compare: %s; run as it did, or save it again",
		difference->message);

	benchmark_give_up(benchmark, BENCHMARK_REFUSED, STATUS_FAILED, why);
}

/* For all of a subject's benchmarks, whose names may not be known. */
static struct benchmark *add_for_subject(struct gate *gate, const struct subject *subject)
{
	char *name =
		g_strdup(subject->name) ?: recipe_name(subject->recipe, &subject->target->config);

	if (subject->recipe->of_regions)
		strings_add(gate->failed_recipes, "%s", subject->name ?: "");
	return benchmark_add(gate->benchmarks, name, BENCHMARK_FAILED);
}

static bool check_entry(const struct gate *gate, const struct subject *subject,
			const json_object *stored, GError **error)
{
	if (subject->harness)
		return setup_fits(json_member(stored, "setup"), subject->setup, error);
	return check_comparable(gate->baseline, stored, subject->setup, subject->target, error);
}

/* Before anything runs, as far as the names are known. */
static bool is_worth_running(struct gate *gate, const struct subject *subject)
{
	const json_object *stored =
		subject->recipe->of_regions ? NULL : stored_entry(gate, subject->name);
	g_autoptr(GError) difference = NULL;

	if (stored && !check_entry(gate, subject, stored, &difference))
		refuse(add_for_subject(gate, subject), difference);
	return !difference;
}

static void fail(struct benchmark *benchmark, const struct trial *trial)
{
	g_autofree char *why = trial_failure(trial);

	benchmark_give_up(benchmark, BENCHMARK_FAILED, trial->status, why);
}

static json_object *entry_for(const struct subject *subject, const char *region)
{
	json_object *entry = json_object_new_object();
	const struct trial *first = subject->series[0].trials[0];

	json_object_object_add(entry, "setup", json_object_get((json_object *)subject->setup));
	json_object_object_add(entry, "libraries",
			       json_object_get(json_member(first->report, "libraries")));
	for (unsigned int i = 0; i < subject->series_count; i++)
		for_each_member_of(
			count,
			json_member(trial_region(subject->series[i].trials[0], region), "counts"))
			json_object_object_add(json_section(entry, "counts"), count.key,
					       json_object_get(count.val));
	if (json_member(trial_region(first, region), "entries"))
		json_set_count(entry, "entries",
			       json_count(trial_region(first, region), "entries"));
	return entry;
}

static void add_measured(struct gate *gate, struct subject *subject, GArray *sources)
{
	for_each_member_of(region, json_member(subject->series[0].trials[0]->report, "regions")) {
		char *name =
			name_within(subject->name, subject->recipe->of_regions ? region.key : NULL);
		struct source source = { NULL, subject, g_intern_string(region.key) };
		g_autoptr(GError) difference = NULL;
		struct benchmark *benchmark;

		if (!selection_matches(&gate->selection, name))
			continue;
		benchmark = source.benchmark =
			benchmark_add(gate->benchmarks, name, BENCHMARK_MEASURED);
		benchmark->entry = entry_for(subject, region.key);
		benchmark->stored = stored_entry(gate, name);
		benchmark->allowed_ppm = subject->recipe->allowed_ppm < 0 ?
						 gate->allowed_ppm :
						 (uint64_t)subject->recipe->allowed_ppm;
		if (benchmark->stored &&
		    !(check_entry(gate, subject, benchmark->stored, &difference) &&
		      libraries_fit(json_member(benchmark->stored, "libraries"),
				    json_member(benchmark->entry, "libraries"), &difference)))
			refuse(benchmark, difference);
		else
			g_array_append_val(sources, source);
	}
}

static void measure(struct gate *gate, GArray *sources)
{
	g_autoptr(GPtrArray) trials = g_ptr_array_new();

	for (guint i = 0; i < gate->subjects->len; i++)
		if (is_worth_running(gate, gate->subjects->pdata[i]))
			subject_plan(gate->subjects->pdata[i], trials);
	pool_run(&gate->pool, trials);
	for (guint i = 0; i < gate->subjects->len; i++) {
		struct subject *subject = gate->subjects->pdata[i];
		const struct trial *failed = subject_collect(subject);

		if (failed)
			fail(add_for_subject(gate, subject), failed);
		else if (subject->series_count)
			add_measured(gate, subject, sources);
	}
}

/* NULL for a harness's cost. */
static const struct event *event_for(const struct subject *subject, const char *key)
{
	for (guint i = 0; !subject->harness && i < subject->target->asked_events; i++)
		if (g_str_equal(key, event_key(&g_array_index(subject->target->events, struct event,
							      i))))
			return &g_array_index(subject->target->events, struct event, i);
	return NULL;
}

static void compare(const struct gate *gate, const struct source *source)
{
	struct benchmark *benchmark = source->benchmark;

	g_array_set_size(benchmark->comparisons, 0);
	for_each_member_of(count, json_member(benchmark->entry, "counts")) {
		const struct event *event = event_for(source->subject, count.key);
		const char *obstacle = event && benchmark->stored ?
					       obstacle_to(gate->baseline, benchmark->stored,
							   source->subject->setup, event) :
					       NULL;
		struct comparison comparison =
			compare_count(obstacle ? NULL : benchmark->stored, benchmark->entry,
				      g_intern_string(count.key), benchmark->allowed_ppm);

		comparison.obstacle = obstacle;
		g_array_append_val(benchmark->comparisons, comparison);
	}
}

/* A fall may come of the clock, and a small rise of chance. */
static bool is_in_doubt(const struct comparison *comparison)
{
	const struct figure *before = &comparison->before;

	return comparison->verdict == VERDICT_IMPROVED ||
	       (comparison->verdict == VERDICT_REGRESSED &&
		(comparison->now.value - before->value) / PLAIN_RISE <
			before->most - before->least);
}

static void note_spreads(const struct source *source)
{
	struct benchmark *benchmark = source->benchmark;
	const struct subject *subject = source->subject;
	const struct trial *failed = subject_collect(source->subject);
	bool seems_harness =
		!subject->harness && harness_of(&subject->target->config, subject->recipe->command,
						subject->recipe->directory);

	if (failed) {
		fail(benchmark, failed);
		benchmark_remark(benchmark,
				 "that was with another seed, layout or rate of the clock");
	}
	for_each_comparison(comparison, benchmark) {
		const struct event *event = event_for(subject, comparison->key);
		uint64_t counts[VARIATIONS];

		if (series_counts(subject_series(source->subject, comparison->key), source->region,
				  comparison->key, counts) &&
		    !spread_note(benchmark->entry, comparison->key, counts, event, seems_harness)) {
			benchmark_give_up(
				benchmark, BENCHMARK_REFUSED, STATUS_FAILED,
				"its work follows the clock, so slower code would only do less; give it a fixed amount of work, or name its harness");
			return;
		}
	}
}

static void vary(const struct gate *gate, const GArray *sources)
{
	g_autoptr(GPtrArray) trials = g_ptr_array_new();

	for_each_source(source, sources) {
		compare(gate, source);
		for_each_comparison(comparison, source->benchmark)
			if (gate->is_saving || is_in_doubt(comparison))
				series_plan_variations(
					source->subject,
					subject_series(source->subject, comparison->key), trials);
	}
	pool_run(&gate->pool, trials);
	for_each_source(source, sources) {
		note_spreads(source);
		compare(gate, source);
	}
}

/* The regions of a subject come one after another, and share its profiles. */
static struct trial *find_profile(const GArray *profiles, const struct subject *subject,
				  const char *key)
{
	for (guint i = 0; i < profiles->len; i++) {
		const struct profiled *profiled = &g_array_index(profiles, struct profiled, i);

		if (profiled->subject == subject && profiled->key == key)
			return profiled->trial;
	}
	return NULL;
}

static void take_profile(const struct source *source, struct comparison *comparison,
			 const struct trial *trial)
{
	struct benchmark *benchmark = source->benchmark;
	json_object *profile = trial_region(trial, source->region);
	const json_object *before =
		json_member(json_member(benchmark->stored, "profiles"), comparison->key);
	g_autofree char *why = trial->error  ? g_strdup(trial->error) :
			       trial->status ? trial_failure(trial) :
					       NULL;

	if (why || !profile) {
		benchmark_remark(benchmark, "there is no profile of %s to blame a rise by: %s",
				 comparison->key, why ?: "the region was not entered");
		return;
	}
	json_object_object_add(json_section(benchmark->entry, "profiles"), comparison->key,
			       json_object_get(profile));
	if (comparison->verdict == VERDICT_REGRESSED)
		comparison->suspects =
			blame(before, profile, comparison->now.value - comparison->before.value);
}

static void profile(const struct gate *gate, const GArray *sources)
{
	g_autoptr(GArray) profiles = g_array_new(FALSE, FALSE, sizeof(struct profiled));
	g_autoptr(GPtrArray) trials = g_ptr_array_new();

	for_each_source(source, sources) {
		for_each_comparison(comparison, source->benchmark) {
			struct profiled wanted = { source->subject, comparison->key, NULL };

			if ((!gate->is_saving && comparison->verdict != VERDICT_REGRESSED) ||
			    find_profile(profiles, wanted.subject, wanted.key))
				continue;
			wanted.trial = profile_trial(wanted.subject,
						     subject_series(source->subject, wanted.key),
						     wanted.key);
			g_array_append_val(profiles, wanted);
			g_ptr_array_add(trials, wanted.trial);
		}
	}
	pool_run(&gate->pool, trials);
	for_each_source(source, sources)
		for_each_comparison(comparison, source->benchmark)
			if (gate->is_saving || comparison->verdict == VERDICT_REGRESSED)
				take_profile(
					source, comparison,
					find_profile(profiles, source->subject, comparison->key));
}

static void conclude(const struct gate *gate, struct benchmark *benchmark)
{
	uint64_t entries = json_count(benchmark->entry, "entries"),
		 before = json_count(benchmark->stored, "entries");
	enum verdict worst = VERDICT_OK;

	for_each_comparison(comparison, benchmark) {
		uint64_t spread =
			spread_ppm(gate->is_saving ? comparison->now : comparison->before);

		worst = MAX(worst, comparison->verdict);
		if (comparison->obstacle)
			benchmark_remark(benchmark, "%s were not compared with the baseline: %s",
					 comparison->key, comparison->obstacle);
		if (comparison->verdict == VERDICT_OK &&
		    has_regressed(comparison->before, comparison->now, gate->allowed_ppm))
			benchmark_remark(
				benchmark, "%s passed only by the suite's threshold of %g%%",
				comparison->key, (double)benchmark->allowed_ppm * 100 / MILLION);
		if (spread > benchmark->allowed_ppm)
			benchmark_remark(benchmark, WIDE_SPREAD_FORMAT, comparison->key,
					 (double)spread * 100 / MILLION);
	}
	for_each_member_of(count, json_member(benchmark->stored, "counts"))
		if (!json_member(json_member(benchmark->entry, "counts"), count.key))
			benchmark_remark(benchmark, "the baseline has %s, and this run has none",
					 count.key);
	if (before && entries != before)
		benchmark_remark(benchmark,
				 "it was entered %" PRIu64 " times, and in the baseline %" PRIu64,
				 entries, before);
	if (gate->baseline && !benchmark->stored)
		benchmark->state = BENCHMARK_NEW;
	else if (gate->baseline && worst == VERDICT_REGRESSED)
		benchmark->state = BENCHMARK_REGRESSED;
	else if (gate->baseline)
		benchmark->state = worst == VERDICT_IMPROVED ? BENCHMARK_IMPROVED : BENCHMARK_OK;
}

/* Whether this job would have measured a stored benchmark, had it been there. */
static bool is_selected(const struct gate *gate, const char *name, const json_object *entry)
{
	g_autofree char *section = g_strndup(name, gate->suite ? strcspn(name, "/") : 0);

	return selection_matches(&gate->selection, name) &&
	       selection_has_in_shard(
		       &gate->selection,
		       json_member(json_member(entry, "setup"), "regions") ? section : name);
}

static bool has_failed(const struct gate *gate, const char *name)
{
	for (guint i = 0; i < gate->failed_recipes->len; i++)
		if (is_under(name, gate->failed_recipes->pdata[i]))
			return true;
	return false;
}

static bool add_missing(struct gate *gate, GError **error)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < gate->benchmarks->len; i++) {
		const struct benchmark *benchmark = gate->benchmarks->pdata[i];

		if (!g_hash_table_add(names, benchmark->name))
			return fail_with(error, "two benchmarks are called '%s'; rename one",
					 benchmark->name);
	}
	for_each_member_of(stored, gate->baseline ? baseline_named_entries(gate->baseline) : NULL)
		if (!g_hash_table_contains(names, stored.key) &&
		    is_selected(gate, stored.key, stored.val) && !has_failed(gate, stored.key))
			benchmark_add(gate->benchmarks, plain_text(stored.key, ""),
				      BENCHMARK_MISSING);
	return true;
}

static int by_name(gconstpointer first, gconstpointer second)
{
	return strverscmp((*(struct benchmark *const *)first)->name,
			  (*(struct benchmark *const *)second)->name);
}

bool gate_run(struct gate *gate, GError **error)
{
	g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct source));
	bool planned;

	gate->subjects = g_ptr_array_new();
	gate->benchmarks = g_ptr_array_new();
	gate->failed_recipes = strings_new();
	gate->scratch = strings_new();
	planned = plan_subjects(gate, error);
	if (planned) {
		measure(gate, sources);
		vary(gate, sources);
		profile(gate, sources);
	}
	remove_scratch(gate);
	for_each_source(source, sources)
		if (source->benchmark->entry)
			conclude(gate, source->benchmark);
	if (!planned || !add_missing(gate, error))
		return false;
	g_ptr_array_sort(gate->benchmarks, by_name);
	return true;
}

void gate_store(const struct gate *gate, const struct baseline *older, struct baseline *newer)
{
	json_section(newer->root, "benchmarks");
	for_each_member_of(stored, older ? baseline_named_entries(older) : NULL)
		if (!is_selected(gate, stored.key, stored.val))
			baseline_set_entry(newer, stored.key, stored.val);
	for (guint i = 0; i < gate->benchmarks->len; i++) {
		const struct benchmark *benchmark = gate->benchmarks->pdata[i];

		for_each_member_of(profile, json_member(benchmark->entry, "profiles"))
			profile_prepare_to_store(profile.val);
		baseline_set_entry(newer, benchmark->name, benchmark->entry);
	}
}
