// SPDX-License-Identifier: MIT
#include "bench/benchmark.h"
#include "bench/setup.h"
#include "bench/subject.h"

/* An exact profile of other events than these takes some 160 ns for each instruction. */
#define CHEAP_EVENTS (VPMU_EVENT_BIT(VPMU_EVENT_INSTRUCTIONS) | VPMU_EVENT_BIT(VPMU_EVENT_BRANCHES))
#define MOST_EXACT_NS 30000000
#define SAMPLES 20000
/* For the 20 ms or so that a harness is given. */
#define HARNESS_PERIOD 4000
/* Of the time that a harness has measured. */
#define MOST_WAITING 0.005

static struct trial *program_trial(const struct target *target, const struct recipe *recipe,
				   const struct harness_program *program)
{
	struct trial *trial =
		trial_for(target, program ? program->directory : recipe->directory, recipe->input);

	if (program)
		trial->target.command = program->command;
	return trial;
}

struct trial *listing_trial(const struct target *target, const struct recipe *recipe,
			    const struct harness *harness, const struct harness_program *program)
{
	struct trial *trial = program_trial(target, recipe, program);

	trial->target.config.model_clock = false;
	harness->set_up_listing(trial);
	return trial;
}

static bool is_timed(const struct series *series)
{
	return !g_strcmp0(series->key, TIME_KEY);
}

static struct trial *varied_trial(const struct subject *subject, const struct series *series,
				  struct variation variation)
{
	struct trial *trial = program_trial(subject->target, subject->recipe, subject->program);
	struct vm_config *config = &trial->target.config;
	const struct harness *harness = subject->harness;

	config->variation = variation;
	if (!harness)
		return trial;
	config->model_clock = is_timed(series);
	config->variation.clock_rate = MAX(variation.clock_rate, 1) * MAX(harness->clock_rate, 1);
	config->clock_awaits_function = harness->timed.starts_cold;
	if (harness->timed.starts_cold)
		trial->target.scope = harness->timed;
	trial->case_name = subject->case_name;
	harness->set_up_case(trial, !is_timed(series));
	return trial;
}

static void plan(const struct subject *subject, struct series *series, unsigned int variation,
		 GPtrArray *trials)
{
	if (series->trials[variation])
		return;
	series->trials[variation] = varied_trial(subject, series, variations[variation]);
	g_ptr_array_add(trials, series->trials[variation]);
}

void subject_plan(struct subject *subject, GPtrArray *trials)
{
	subject->series_count = subject->harness ? MAX_SERIES : 1;
	if (subject->harness) {
		subject->series[0].key = TIME_KEY;
		subject->series[1].key = WORK_KEY;
	}
	for (unsigned int i = 0; i < subject->series_count; i++)
		plan(subject, &subject->series[i], 0, trials);
}

void series_plan_variations(const struct subject *subject, struct series *series, GPtrArray *trials)
{
	for (unsigned int i = 0; i < VARIATIONS; i++)
		plan(subject, series, i, trials);
}

/* Where time follows the instructions, a nanosecond of waiting would pass for one of them. */
static bool has_waited(const struct trial *trial, struct cost cost)
{
	return (double)json_count(trial->report, "idle-ns") >
	       MOST_WAITING * cost.ns * cost.iterations;
}

/* Puts the harness's own figure in place of the counts. */
static void take_cost(const struct harness *harness, const struct series *series,
		      struct trial *trial)
{
	json_object *regions = json_object_new_object();
	g_autoptr(GError) error = NULL;
	struct cost cost = { 0 };
	double millionths;

	json_object_object_add(trial->report, "regions", regions);
	if (!harness->read_cost(trial, !is_timed(series), &cost, &error)) {
		trial->status = STATUS_FAILED;
		trial->error = g_strdup(error->message);
		return;
	}
	millionths = cost.ns * MILLION / trial->target.config.variation.clock_rate;
	if (cost.iterations > 0 && millionths >= 0 && millionths < 0x1p62 &&
	    (is_timed(series) || harness->has_cpu_time || !has_waited(trial, cost)))
		json_set_count(json_section(json_section(regions, WHOLE), "counts"), series->key,
			       (uint64_t)(millionths + 0.5));
}

const struct trial *subject_collect(struct subject *subject)
{
	for (struct series *series = subject->series;
	     series < subject->series + subject->series_count; series++) {
		for (unsigned int i = 0; i < VARIATIONS && series->trials[i]; i++) {
			struct trial *trial = series->trials[i];

			if (!trial->status && subject->harness)
				take_cost(subject->harness, series, trial);
			if (trial->status)
				return trial;
		}
	}
	return NULL;
}

struct series *subject_series(struct subject *subject, const char *key)
{
	return &subject->series[subject->harness && !g_str_equal(key, subject->series[0].key)];
}

bool series_counts(const struct series *series, const char *region, const char *key,
		   uint64_t counts[VARIATIONS])
{
	for (unsigned int i = 0; i < VARIATIONS; i++) {
		const json_object *all =
			series->trials[i] ?
				json_member(trial_region(series->trials[i], region), "counts") :
				NULL;

		if (!series->trials[i])
			return false;
		counts[i] = json_member(all, key) || !i ? json_count(all, key) : counts[0];
	}
	return true;
}

static void choose_event(struct trial *trial, const char *key)
{
	const GArray *all = trial->target.events;

	trial->target.events = g_array_new(FALSE, FALSE, sizeof(struct event));
	trial->target.asked_events = 1;
	for (guint i = 0; i < all->len && !trial->target.events->len; i++)
		if (g_str_equal(key, event_key(&g_array_index(all, struct event, i))))
			g_array_append_vals(trial->target.events,
					    &g_array_index(all, struct event, i), 1);
	if (!trial->target.events->len)
		events_parse(trial->target.events, "cycles", BOTH_PRIVILEGES, NULL);
}

struct trial *profile_trial(const struct subject *subject, const struct series *series,
			    const char *key)
{
	struct trial *trial = varied_trial(subject, series, variations[0]);
	const json_object *counted = series->trials[0]->report;
	json_object *totals = json_object_new_object();
	uint64_t least = UINT64_MAX, events;

	for_each_member_of(region, json_member(counted, "regions")) {
		uint64_t total = json_count(json_member(region.val, "counts"), key);

		json_set_count(totals, region.key, total);
		least = MIN(least, total);
	}
	trial->totals = totals;
	choose_event(trial, key);
	events = vpmu_sum_as_set(&g_array_index(trial->target.events, struct event, 0).sum);
	if (subject->harness)
		trial->target.scope = subject->harness->timed;
	if (subject->harness && (is_timed(series) || trial->target.scope.starts_cold))
		trial->period = HARNESS_PERIOD;
	else if ((!events || (events & ~CHEAP_EVENTS)) &&
		 json_count(counted, "running-ns") > MOST_EXACT_NS)
		trial->period = MAX(least / SAMPLES, CONTROL_LEAST_PERIOD);
	return trial;
}
