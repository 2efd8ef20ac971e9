/* SPDX-License-Identifier: MIT */
/* Timing a piece of code in core cycles, with nothing but the system's clock. */
#ifndef CALIBRATE_PROBE_H
#define CALIBRATE_PROBE_H

#include "calibrate/bench.h"

/* One microbenchmark at one size. */
struct probe {
	int series; /* which of its experiment's curves it belongs to */
	double x;
	kernel_fn *kernel;
	void *data;
	double units; /* the things that an iteration does; costs are for one of them */
	uint64_t iterations; /* 0 for enough to be timed well, if there is no before() */
	/* Sets the scene for each timing. If it is NULL, an untimed run does. */
	void (*before)(struct probe *probe);
	/* Timings differ by chance as well as by disturbance, so take the middle and not the least.
	 */
	bool is_random;

	GArray *timings;
};

/* Loops whose speed is known, for comparison. */
struct yardsticks {
	kernel_fn *additions; /* a chain of steps of one cycle */
	kernel_fn
		*multiplications; /* a chain of slower steps, which another thread hardly delays */
	unsigned int least_multiply_latency;
	kernel_fn *full_width; /* fills the pipeline, so another thread delays it much */
	unsigned int steps; /* in an iteration of each */
};

struct stopwatch {
	struct yardsticks yardsticks;
	double overhead; /* nanoseconds that each timing includes */
	double multiply_latency;
	GArray *megahertz, *crowding; /* at each timing */
	double quiet_crowding;
};

/* Returns false if the clock is too coarse. */
bool stopwatch_init(struct stopwatch *watch, const struct yardsticks *yardsticks);
void stopwatch_clear(struct stopwatch *watch);
/* After the last timing, and before the functions that give results. */
void stopwatch_stop(struct stopwatch *watch);
double stopwatch_megahertz(const struct stopwatch *watch);
/* The steps in a cycle of the full-width loop, when the core was at its quietest. */
double stopwatch_full_width(const struct stopwatch *watch);

void probe_time(struct probe *probe, struct stopwatch *watch);

/* A result is trusted if the two halves of the timings agree on it. */
enum timings {
	ALL_TIMINGS,
	EVEN_TIMINGS,
	ODD_TIMINGS,
	TIMING_SETS
};

/* Cycles for each unit, or NAN if there are too few timings. */
double probe_cost(const struct probe *probe, const struct stopwatch *watch, enum timings which);
void probe_clear(struct probe *probe);

#endif
