/* SPDX-License-Identifier: MIT */
/* What runs in one guest: a recipe's command, or one case of its harness. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include "bench/harness.h"
#include "bench/spread.h"
#include "bench/suite.h"

#define MAX_SERIES 2

/* The runs that give some of its counts, one for each variation. */
struct series {
	const char *key; /* of a harness's cost; NULL for the target's events */
	struct trial *trials[VARIATIONS]; /* NULL for those that have not been needed */
};

struct subject {
	char *name; /* plain. For regions it goes before theirs, and may be NULL */
	const struct recipe *recipe;
	const struct target *target; /* open, and with the recipe's settings */
	const json_object *setup;

	const struct harness *harness; /* or NULL, as are the next two */
	const struct harness_program *program;
	const char *case_name;

	struct series series[MAX_SERIES];
	unsigned int series_count;
};

/* These add the trials that it lacks, of the first variation or of all. */
void subject_plan(struct subject *subject, GPtrArray *trials);
void series_plan_variations(const struct subject *subject, struct series *series,
			    GPtrArray *trials);

/* For a harness's program. */
struct trial *listing_trial(const struct target *target, const struct recipe *recipe,
			    const struct harness *harness, const struct harness_program *program);

/* After any have run: reads a harness's costs, and returns a trial that has failed, or NULL. */
const struct trial *subject_collect(struct subject *subject);

/* The series that has this count. */
struct series *subject_series(struct subject *subject, const char *key);

/* A count of a region under each variation. Returns false unless all have run. */
bool series_counts(const struct series *series, const char *region, const char *key,
		   uint64_t counts[VARIATIONS]);

/* To profile one of its counts. */
struct trial *profile_trial(const struct subject *subject, const struct series *series,
			    const char *key);

#endif
