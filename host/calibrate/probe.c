// SPDX-License-Identifier: MIT
#include <math.h>
#include <time.h>
#include "calibrate/curve.h"
#include "calibrate/probe.h"

/* Long enough for the clock, and short enough to fit between interrupts and other threads. */
#define TIMING_NS 20000
#define MOST_ITERATIONS (1 << 20)
#define YARDSTICK_STEPS 8192
#define COARSEST_CLOCK_NS 200
/* If the speed changes by more across a timing, its cycles are not known. */
#define STEADY 1.01
/* A timing is quiet if the full-width loop ran nearly as fast as in the quietest few of all. */
#define QUIETEST_SHARE 0.005
#define QUIET 1.1
#define LEAST_TIMINGS 2

struct timing {
	double cycles;
	double crowding; /* the cycles for each step of the full-width loop, around it */
};

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static double time_once(const struct stopwatch *watch, kernel_fn *kernel, uint64_t iterations,
			void *data)
{
	int64_t start = now();

	kernel(iterations, data);
	return (double)(now() - start) - watch->overhead;
}

static double time_step(const struct stopwatch *watch, kernel_fn *yardstick)
{
	/* The probe may have pushed its code, and the clock's, out of the caches. */
	time_once(watch, yardstick, 1, NULL);
	return time_once(watch, yardstick, YARDSTICK_STEPS / watch->yardsticks.steps, NULL) /
	       YARDSTICK_STEPS;
}

static void do_nothing(uint64_t iterations G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

bool stopwatch_init(struct stopwatch *watch, const struct yardsticks *yardsticks)
{
	double empty[200], addition = INFINITY, multiplication = INFINITY;
	struct timespec resolution;

	*watch = (struct stopwatch){ .yardsticks = *yardsticks,
				     .megahertz = g_array_new(FALSE, FALSE, sizeof(double)),
				     .crowding = g_array_new(FALSE, FALSE, sizeof(double)) };
	for (size_t i = 0; i < G_N_ELEMENTS(empty); i++)
		empty[i] = time_once(watch, do_nothing, 1, NULL);
	watch->overhead = quantile(empty, G_N_ELEMENTS(empty), 0.25);

	for (int i = 0; i < 500; i++) {
		addition = fmin(addition, time_step(watch, yardsticks->additions));
		multiplication =
			fmin(multiplication, time_step(watch, yardsticks->multiplications));
	}
	watch->multiply_latency =
		fmax(round(multiplication / addition), yardsticks->least_multiply_latency);
	return !clock_getres(CLOCK_MONOTONIC, &resolution) && !resolution.tv_sec &&
	       resolution.tv_nsec <= COARSEST_CLOCK_NS && addition > 0;
}

void stopwatch_clear(struct stopwatch *watch)
{
	g_clear_pointer(&watch->megahertz, g_array_unref);
	g_clear_pointer(&watch->crowding, g_array_unref);
}

static double array_quantile(GArray *values, double share)
{
	return quantile((double *)values->data, values->len, share);
}

void stopwatch_stop(struct stopwatch *watch)
{
	watch->quiet_crowding = QUIET * array_quantile(watch->crowding, QUIETEST_SHARE);
}

double stopwatch_megahertz(const struct stopwatch *watch)
{
	return watch->megahertz->len < LEAST_TIMINGS ? NAN : array_quantile(watch->megahertz, 0.5);
}

double stopwatch_full_width(const struct stopwatch *watch)
{
	return QUIET / watch->quiet_crowding;
}

static uint64_t enough_iterations(const struct probe *probe, const struct stopwatch *watch)
{
	uint64_t iterations = 1;

	for (; iterations < MOST_ITERATIONS; iterations *= 2) {
		int tries = 0;

		while (tries < 3 &&
		       time_once(watch, probe->kernel, iterations, probe->data) >= TIMING_NS)
			tries++;
		if (tries == 3)
			break;
	}
	return iterations;
}

static double time_cycle(const struct stopwatch *watch)
{
	return time_step(watch, watch->yardsticks.multiplications) / watch->multiply_latency;
}

void probe_time(struct probe *probe, struct stopwatch *watch)
{
	double first_cycle, last_cycle, cycle, crowding, time, megahertz;
	struct timing timing;

	if (!probe->timings)
		probe->timings = g_array_new(FALSE, FALSE, sizeof(struct timing));
	if (!probe->iterations)
		probe->iterations = enough_iterations(probe, watch);

	if (probe->before)
		probe->before(probe);
	crowding = time_step(watch, watch->yardsticks.full_width);
	first_cycle = time_cycle(watch);
	if (!probe->before)
		probe->kernel(probe->iterations, probe->data);
	time = time_once(watch, probe->kernel, probe->iterations, probe->data);
	crowding = fmax(crowding, time_step(watch, watch->yardsticks.full_width));
	last_cycle = time_cycle(watch);

	cycle = fmin(first_cycle, last_cycle);
	if (cycle <= 0 || fmax(first_cycle, last_cycle) > STEADY * cycle)
		return;
	timing.cycles = time / cycle / (double)probe->iterations / probe->units;
	timing.crowding = crowding / cycle;
	megahertz = 1000 / cycle;
	g_array_append_val(probe->timings, timing);
	g_array_append_val(watch->crowding, timing.crowding);
	g_array_append_val(watch->megahertz, megahertz);
}

static double cycles_quantile(const GArray *timings, enum timings which, double most_crowding,
			      double share)
{
	g_autoptr(GArray) cycles = g_array_new(FALSE, FALSE, sizeof(double));

	for (guint i = which == ODD_TIMINGS; i < timings->len; i += which == ALL_TIMINGS ? 1 : 2) {
		const struct timing *timing = &g_array_index(timings, struct timing, i);

		if (timing->crowding <= most_crowding)
			g_array_append_val(cycles, timing->cycles);
	}
	return cycles->len < LEAST_TIMINGS ? NAN : array_quantile(cycles, share);
}

/* Not the very least, which may be a timing whose yardsticks were both delayed. */
double probe_cost(const struct probe *probe, const struct stopwatch *watch, enum timings which)
{
	double cost;

	if (!probe->timings)
		return NAN;
	cost = cycles_quantile(probe->timings, which, watch->quiet_crowding,
			       probe->is_random ? 0.5 : 0.1);
	if (isnan(cost))
		cost = cycles_quantile(probe->timings, which, INFINITY,
				       probe->is_random ? 0.5 : 0.02);
	return cost;
}

void probe_clear(struct probe *probe)
{
	g_clear_pointer(&probe->timings, g_array_unref);
}
