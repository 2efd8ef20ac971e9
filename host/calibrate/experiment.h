/* SPDX-License-Identifier: MIT */
/* An experiment is a set of probes, and the reasoning from their costs to a core's settings. */
#ifndef CALIBRATE_EXPERIMENT_H
#define CALIBRATE_EXPERIMENT_H

#include "calibrate/curve.h"
#include "calibrate/probe.h"

struct trial;

struct experiment {
	const char *keys; /* the settings that it finds, between spaces; NULL ends a table */
	void (*prepare)(struct trial *trial); /* adds the probes, if it has any */
	void (*conclude)(struct trial *trial); /* is called for each set of timings */
	const void *detail;
};

enum finding_kind {
	FOUND_NUMBER,
	FOUND_COST, /* a latency and an interval */
	FOUND_COUNT, /* a whole number, read off a curve */
	FOUND_ROUGH_COUNT, /* the same, of something that changes from moment to moment */
	FOUND_POWER_OF_TWO,
	FOUND_CACHE, /* bytes, and the ways to aim at */
	FOUND_TLB, /* entries */
};

struct finding {
	const char *key;
	enum finding_kind kind;
	double values[TIMING_SETS][2]; /* NAN where the timings show nothing */
};

/* One run of an experiment. */
struct trial {
	const struct experiment *experiment;
	struct bench *bench;
	const struct stopwatch *watch;
	GArray *probes, *findings;
	GPtrArray *allocations;
	char *problem; /* why it cannot run, or NULL */
	enum timings timings; /* that a conclusion is being drawn from */
	double rounds, time_spent;
};

struct trial *trial_new(const struct experiment *experiment, struct bench *bench,
			const struct stopwatch *watch);
void trial_free(struct trial *trial);

/* For prepare(). The first problem is the one that is kept. */
void trial_give_up(struct trial *trial, const char *problem);
/* Gives up, with errno's reason, if @memory is NULL. */
bool trial_has_memory(struct trial *trial, const void *memory);
/* Returns @memory, and will g_free() it. */
void *trial_keep(struct trial *trial, void *memory);
/* Gives up if the probe has no kernel. */
void trial_add(struct trial *trial, struct probe probe);

/* For conclude(). The cost is that of the series' first probe, or NAN if it has none. */
double trial_cost(const struct trial *trial, int series);
double trial_median_cost(const struct trial *trial, int series);
struct curve trial_curve(const struct trial *trial, int series);
void trial_find(struct trial *trial, const char *key, enum finding_kind kind, double value);
void trial_find_pair(struct trial *trial, const char *key, enum finding_kind kind, double first,
		     double second);

/* Draws the conclusions. */
void trial_conclude(struct trial *trial);
struct finding *trial_finding(const struct trial *trial, const char *key);

#endif
