/* SPDX-License-Identifier: MIT */
/* Whether a run's counts compare with a baseline's, and how. */
#ifndef BENCH_COMPARISON_H
#define BENCH_COMPARISON_H

#include "bench/baseline-file.h"
#include "bench/spread.h"
#include "measure/target.h"

enum verdict {
	VERDICT_NONE, /* there is nothing to compare with */
	VERDICT_OK,
	VERDICT_IMPROVED,
	VERDICT_REGRESSED,
};

struct comparison {
	const char *key;
	struct figure before, now;
	enum verdict verdict;
	const char *obstacle; /* why a stored count was not compared, or NULL */
	GArray *suspects; /* of blame(), or NULL */
};

/* Before the run: fails unless some of the target's counts will compare with that entry's. */
bool check_comparable(const struct baseline *baseline, const json_object *stored,
		      const json_object *setup, const struct target *target, GError **error);

/* Even then, one may not. Returns why, or NULL. */
const char *obstacle_to(const struct baseline *baseline, const json_object *stored,
			const json_object *setup, const struct event *event);

/* @stored may be NULL, or lack the count. */
struct comparison compare_count(const json_object *stored, const json_object *run, const char *key,
				uint64_t allowed_ppm);

#endif
