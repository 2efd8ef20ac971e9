// SPDX-License-Identifier: MIT
#include <glib.h>
#include <math.h>
#include "base/compare.h"
#include "calibrate/curve.h"

#define MAX_WAYS 32
/* Where most loads miss, a small error in the latency is a large one in bytes. */
#define LEAST_HIT_RATE 0.4

unsigned int next_size(unsigned int size, unsigned int steps)
{
	unsigned int step = 1;

	while (2 * step <= size / steps)
		step *= 2;
	return size + step;
}

static int compare_doubles(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return COMPARE(left, right);
}

double quantile(double *values, unsigned int count, double share)
{
	if (!count)
		return NAN;
	qsort(values, count, sizeof(*values), compare_doubles);
	return values[(size_t)ceil(share * (count - 1))];
}

double curve_at(const struct curve *curve, double x)
{
	const double *xs = curve->x, *ys = curve->y;

	if (!curve->count || isnan(x))
		return NAN;
	if (x <= xs[0])
		return ys[0];
	for (unsigned int i = 1; i < curve->count; i++) {
		if (x <= xs[i])
			return ys[i] - (ys[i] - ys[i - 1]) * (xs[i] - x) / (xs[i] - xs[i - 1]);
	}
	return ys[curve->count - 1];
}

struct curve curve_without(const struct curve *curve, const struct curve *control)
{
	struct curve rest = *curve;

	for (unsigned int i = 0; i < rest.count; i++)
		rest.y[i] -= curve_at(control, rest.x[i]) - curve_at(control, 0);
	return rest;
}

/* A larger size is never truly cheaper, so this takes the spikes out. */
static struct curve lower_envelope(const struct curve *curve)
{
	struct curve envelope = *curve;

	for (unsigned int i = curve->count; i > 1; i--)
		envelope.y[i - 2] = fmin(envelope.y[i - 2], envelope.y[i - 1]);
	return envelope;
}

/* Returns the number of points up to the last one that is at or below @level. */
static unsigned int points_below(const struct curve *curve, double level)
{
	unsigned int count = curve->count;

	while (count && !(curve->y[count - 1] <= level))
		count--;
	return count;
}

double curve_crossing(const struct curve *curve, double level)
{
	struct curve envelope = lower_envelope(curve);
	const double *x = envelope.x, *y = envelope.y;
	unsigned int i = points_below(&envelope, level);

	if (!i || i == curve->count)
		return NAN;
	return x[i - 1] + (x[i] - x[i - 1]) * (level - y[i - 1]) / (y[i] - y[i - 1]);
}

double curve_step(const struct curve *curve, struct step_shape shape)
{
	struct curve envelope = lower_envelope(curve);
	double steepest = shape.ratio, level = NAN;
	unsigned int below;

	for (unsigned int i = 0; i < curve->count; i++) {
		double foot = envelope.y[i], top = curve_at(&envelope, curve->x[i] * shape.span);

		if (foot > 0 && top / foot > steepest) {
			steepest = top / foot;
			level = foot + shape.share * (top - foot);
		}
	}
	below = points_below(&envelope, level);
	return below ? curve->x[below - 1] : NAN;
}

double curve_most_resident(const struct curve *curve, double hit, double miss)
{
	double most = NAN;

	for (unsigned int i = 0; i < curve->count; i++) {
		double hit_rate = (miss - curve->y[i]) / (miss - hit);

		if (hit_rate >= LEAST_HIT_RATE)
			most = fmax(most, curve->x[i] * fmin(hit_rate, 1));
	}
	return most;
}

struct sets_and_ways fit_ways(double entries, uint32_t ways)
{
	struct sets_and_ways best = { 1, 1 };
	double least_error = INFINITY;

	for (uint32_t sets = 1; sets && sets <= entries; sets *= 2) {
		double fitted = fmin(round(entries / sets), MAX_WAYS);
		/* The size matters far more than the ways do. */
		double error = 100 * fabs(log(fitted * sets / entries)) + fabs(log(fitted / ways));

		if (error < least_error) {
			least_error = error;
			best = (struct sets_and_ways){ sets, (uint32_t)fitted };
		}
	}
	return best;
}
