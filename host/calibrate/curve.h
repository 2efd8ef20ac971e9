/* SPDX-License-Identifier: MIT */
/* Reading a capacity off a curve of cost against size, and rounding it to one that a core can have.
 */
#ifndef CALIBRATE_CURVE_H
#define CALIBRATE_CURVE_H

#include <stdint.h>

#define MAX_CURVE_POINTS 96

/* The sizes in @x ascend. Functions that search a curve return NAN if they find nothing. */
struct curve {
	unsigned int count;
	double x[MAX_CURVE_POINTS], y[MAX_CURVE_POINTS];
};

/* The size after @size, on a scale with @steps (a power of two) to each doubling. */
unsigned int next_size(unsigned int size, unsigned int steps);

/* The value that @share of the @values lie below. Sorts them. NAN if there are none. */
double quantile(double *values, unsigned int count, double share);

/* Interpolates, and is level beyond the ends. */
double curve_at(const struct curve *curve, double x);

/* Takes out of @curve whatever @control gains after its first point. */
struct curve curve_without(const struct curve *curve, const struct curve *control);

/* Where the cost passes @level for good. Noise only adds, so an earlier spike is ignored. */
double curve_crossing(const struct curve *curve, double level);

struct step_shape {
	double span; /* the factor in size over which the cost rises */
	double ratio; /* a smaller rise is no step */
	double share; /* how far up the rise the capacity lies */
};

/* The last size at the foot of the curve's steepest step. */
double curve_step(const struct curve *curve, struct step_shape shape);

/* The most bytes that a cache held, from the latency of random loads over each size. */
double curve_most_resident(const struct curve *curve, double hit, double miss);

struct sets_and_ways {
	uint32_t sets, ways;
};

/* The nearest to @entries with sets that are a power of two, and ways as near @ways as may be. */
struct sets_and_ways fit_ways(double entries, uint32_t ways);

#endif
