/* SPDX-License-Identifier: MIT */
/* Holds a repeatable run's counts to those of an earlier one. */
#ifndef MEASURE_BASELINE_H
#define MEASURE_BASELINE_H

#include "measure/baseline-file.h"
#include "measure/counting.h"

#define MILLION 1000000

/* Before the run: notes its set-up, and its events with counts of 0. */
bool baseline_describe(struct baseline *run, const struct target *target, GError **error);

bool baseline_read(struct baseline *stored, const char *path, GError **error);
bool baseline_is_flat(const struct baseline *stored);

/* Fails unless the run's counts will compare with the stored ones. */
bool baseline_check(const struct baseline *stored, const char *path, const struct baseline *run,
		    const struct target *target, GError **error);

/* Even then, cycles that had miss penalties do not. */
bool baseline_compares(const struct baseline *stored, const struct event *event);

/* After the run. */
bool baseline_take_counts(struct baseline *run, const struct counting *counting, GError **error);

/* Whether a count has risen by no more than so many parts in a million. */
bool baseline_allows(uint64_t before, uint64_t now, uint64_t allowed_ppm);

#endif
