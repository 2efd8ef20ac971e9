/* SPDX-License-Identifier: MIT */
/* A run of `vpmu bench`. */
#ifndef BENCH_GATE_STATE_H
#define BENCH_GATE_STATE_H

#include "bench/benchmark.h"
#include "bench/pool.h"
#include "bench/selection.h"

struct gate {
	/* To set first. */
	const struct target *options; /* checked, but not open */
	const char *suite; /* its path, or NULL */
	const char *top; /* its directory, or else the working one */
	GPtrArray *recipes;
	struct selection selection;
	struct pool pool;
	uint64_t allowed_ppm; /* for a recipe that has none */
	const struct baseline *baseline; /* or NULL */
	bool is_saving;

	GPtrArray *subjects, *benchmarks;
	GPtrArray *failed_recipes; /* the names of those whose benchmarks are not known */
	GPtrArray *scratch; /* the directories to remove */
};

#endif
