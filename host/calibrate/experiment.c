// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include "calibrate/experiment.h"

struct trial *trial_new(const struct experiment *experiment, struct bench *bench,
			const struct stopwatch *watch)
{
	struct trial *trial = g_new(struct trial, 1);

	*trial = (struct trial){ .experiment = experiment,
				 .bench = bench,
				 .watch = watch,
				 .probes = g_array_new(FALSE, FALSE, sizeof(struct probe)),
				 .findings = g_array_new(FALSE, FALSE, sizeof(struct finding)),
				 .allocations = g_ptr_array_new_with_free_func(g_free) };
	g_array_set_clear_func(trial->probes, (GDestroyNotify)probe_clear);
	if (experiment->prepare)
		experiment->prepare(trial);
	return trial;
}

void trial_free(struct trial *trial)
{
	g_array_unref(trial->probes);
	g_array_unref(trial->findings);
	g_ptr_array_unref(trial->allocations);
	g_free(trial->problem);
	g_free(trial);
}

void trial_give_up(struct trial *trial, const char *problem)
{
	if (!trial->problem)
		trial->problem = g_strdup(problem);
}

bool trial_has_memory(struct trial *trial, const void *memory)
{
	if (!memory)
		trial_give_up(trial, errno == ETIME ? "setting up took too long" :
						      "there is too little memory");
	return memory;
}

void *trial_keep(struct trial *trial, void *memory)
{
	g_ptr_array_add(trial->allocations, memory);
	return memory;
}

void trial_add(struct trial *trial, struct probe probe)
{
	if (trial_has_memory(trial, probe.kernel))
		g_array_append_val(trial->probes, probe);
}

struct curve trial_curve(const struct trial *trial, int series)
{
	struct curve curve = { 0 };

	for (guint i = 0; i < trial->probes->len; i++) {
		const struct probe *probe = &g_array_index(trial->probes, struct probe, i);

		if (probe->series != series)
			continue;
		g_assert(curve.count < MAX_CURVE_POINTS);
		curve.x[curve.count] = probe->x;
		curve.y[curve.count] = probe_cost(probe, trial->watch, trial->timings);
		/* With a point missing, a step could be put in the wrong place. */
		if (isnan(curve.y[curve.count++]))
			return (struct curve){ 0 };
	}
	return curve;
}

double trial_cost(const struct trial *trial, int series)
{
	struct curve curve = trial_curve(trial, series);

	return curve.count ? curve.y[0] : NAN;
}

struct finding *trial_finding(const struct trial *trial, const char *key)
{
	for (guint i = 0; i < trial->findings->len; i++) {
		struct finding *finding = &g_array_index(trial->findings, struct finding, i);

		if (g_str_equal(finding->key, key))
			return finding;
	}
	return NULL;
}

void trial_find_pair(struct trial *trial, const char *key, enum finding_kind kind, double first,
		     double second)
{
	struct finding *finding;

	if (!trial_finding(trial, key)) {
		struct finding blank = { key, kind, { { NAN, NAN }, { NAN, NAN }, { NAN, NAN } } };

		g_array_append_val(trial->findings, blank);
	}
	finding = trial_finding(trial, key);
	finding->values[trial->timings][0] = first;
	finding->values[trial->timings][1] = second;
}

double trial_median_cost(const struct trial *trial, int series)
{
	struct curve costs = trial_curve(trial, series);

	return quantile(costs.y, costs.count, 0.5);
}

void trial_find(struct trial *trial, const char *key, enum finding_kind kind, double value)
{
	trial_find_pair(trial, key, kind, value, 0);
}

void trial_conclude(struct trial *trial)
{
	if (trial->problem)
		return;
	for (trial->timings = 0; trial->timings < TIMING_SETS; trial->timings++)
		trial->experiment->conclude(trial);
}
