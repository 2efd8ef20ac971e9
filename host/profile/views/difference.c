// SPDX-License-Identifier: MIT
#include <math.h>
#include "base/compare.h"
#include "profile/views/difference.h"
#include "profile/views/function-matching.h"
#include "profile/views/line-matching.h"

/* All that two profiles have of one function. */
struct counterparts {
	struct change change;
	GArray *lines[SIDES]; /* a struct change for each, with only that side */
};

struct thresholds {
	uint64_t floor;
	double periods; /* the sum of the sides' means, to which an exact profile adds nothing */
};

static void counterparts_clear(gpointer data)
{
	for (int side = OLD; side < SIDES; side++)
		g_array_unref(((struct counterparts *)data)->lines[side]);
}

static void add_side(GArray *functions, const struct ranking *ranking, const uint32_t *groups,
		     enum side side)
{
	for (guint i = 0; i < ranking->rows->len; i++) {
		const struct row *row = ranking_row(ranking, i);
		struct counterparts *function = &g_array_index(
			functions, struct counterparts, groups[row->spot->function->number] - 1);
		struct change line = { 0 };

		line.spots[side] = row->spot;
		line.weights[side] = row->self;
		change_add(&function->change, &line);
		if (row->spot->line.file)
			g_array_append_val(function->lines[side], line);
	}
}

static GArray *counterparts_of(struct calls *const calls[SIDES], const unsigned int events[SIDES])
{
	GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct counterparts));
	struct ranking *rankings[SIDES];
	uint32_t *groups[SIDES];

	for (int side = OLD; side < SIDES; side++)
		rankings[side] =
			ranking_new(calls[side], (struct grouping){ events[side], BY_LINE });
	g_array_set_clear_func(functions, counterparts_clear);
	for (uint32_t left = match_functions(rankings, groups); left; left--) {
		struct counterparts function = { 0 };

		for (int side = OLD; side < SIDES; side++)
			function.lines[side] =
				g_array_sized_new(FALSE, FALSE, sizeof(struct change), 1);
		g_array_append_val(functions, function);
	}
	for (int side = OLD; side < SIDES; side++) {
		add_side(functions, rankings[side], groups[side], side);
		g_free(groups[side]);
		ranking_free(rankings[side]);
	}
	return functions;
}

/* Had nothing changed, each side would get a number of samples that is about Poisson's. */
static bool stands_out(const struct change *change, const struct thresholds *thresholds)
{
	double mean = ((double)change->weights[OLD] + (double)change->weights[NEW]) / 2;

	return change_size(change) > thresholds->floor &&
	       (double)change_size(change) > LEAST_ERRORS * sqrt(mean * thresholds->periods);
}

static void consider(struct changes *changes, const struct change *change,
		     const struct thresholds *thresholds)
{
	if (stands_out(change, thresholds))
		g_array_append_vals(changes->shown, change, 1);
	else
		changes->hidden += !!change_size(change);
}

static void consider_lines(struct difference *difference, const struct counterparts *function,
			   const struct thresholds *thresholds)
{
	bool is_guess = false, any_stands_out = false;
	g_autoptr(GArray) lines = match_lines(function->lines, &is_guess);

	for (guint i = 0; i < lines->len; i++) {
		const struct change *line = &g_array_index(lines, struct change, i);

		if (is_guess)
			any_stands_out |= stands_out(line, thresholds);
		else
			consider(&difference->lines, line, thresholds);
	}
	difference->unmatched += any_stands_out;
}

static int by_size(gconstpointer first, gconstpointer second)
{
	return COMPARE(change_size(second), change_size(first));
}

static struct thresholds thresholds_of(struct calls *const calls[SIDES],
				       const unsigned int events[SIDES], double floor_percent)
{
	uint64_t larger = MAX(calls[OLD]->totals[SUM_EVENTS + events[OLD]],
			      calls[NEW]->totals[SUM_EVENTS + events[NEW]]);
	struct thresholds thresholds = { .floor = (uint64_t)((double)(larger >> 1) * floor_percent /
							     50) };

	for (int side = OLD; side < SIDES; side++)
		if (calls[side]->unfiltered_samples)
			thresholds.periods += (double)calls[side]->unfiltered[events[side]] /
					      (double)calls[side]->unfiltered_samples;
	return thresholds;
}

struct difference difference_of(struct calls *const calls[SIDES], const unsigned int events[SIDES],
				double floor_percent)
{
	g_autoptr(GArray) functions = counterparts_of(calls, events);
	struct thresholds thresholds = thresholds_of(calls, events, floor_percent);
	struct difference difference = {
		.floor = thresholds.floor,
		.functions.shown = g_array_new(FALSE, FALSE, sizeof(struct change)),
		.lines.shown = g_array_new(FALSE, FALSE, sizeof(struct change)),
	};

	for (guint i = 0; i < functions->len; i++) {
		const struct counterparts *function =
			&g_array_index(functions, struct counterparts, i);

		consider(&difference.functions, &function->change, &thresholds);
		consider_lines(&difference, function, &thresholds);
	}
	g_array_sort(difference.functions.shown, by_size);
	g_array_sort(difference.lines.shown, by_size);
	return difference;
}

void difference_clear(struct difference *difference)
{
	g_array_unref(difference->functions.shown);
	g_array_unref(difference->lines.shown);
}
