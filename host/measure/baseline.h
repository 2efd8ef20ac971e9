/* SPDX-License-Identifier: MIT */
/* Holds a repeatable run's counts to those of an earlier one. */
#ifndef MEASURE_BASELINE_H
#define MEASURE_BASELINE_H

#include "measure/baseline-file.h"
#include "measure/counting.h"

#define MILLION 1000000

/* Before the run: notes its set-up, and its events with counts of 0. */
bool baseline_describe(struct baseline *run, const struct target *target, GError **error);

/* Reads a baseline, and fails unless the run's counts will compare with it. */
bool baseline_load(struct baseline *stored, const char *path, const struct baseline *run,
		   const struct target *target, GError **error);

/* After the run. */
bool baseline_take_counts(struct baseline *run, const struct counting *counting, GError **error);

/* Whether a count has risen by no more than so many parts in a million. */
bool baseline_allows(uint64_t before, uint64_t now, uint64_t allowed_ppm);

#endif
