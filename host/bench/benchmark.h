/* SPDX-License-Identifier: MIT */
/* What became of one benchmark. */
#ifndef BENCH_BENCHMARK_H
#define BENCH_BENCHMARK_H

#include "base/array.h"
#include "bench/comparison.h"

/* A harness's costs are for one iteration, and are kept in millionths. */
#define TIME_KEY "nanoseconds"
#define WORK_KEY "instructions"

enum benchmark_state {
	BENCHMARK_MEASURED, /* with no baseline */
	BENCHMARK_OK,
	BENCHMARK_IMPROVED,
	BENCHMARK_NEW,
	BENCHMARK_MISSING,
	BENCHMARK_REGRESSED,
	BENCHMARK_REFUSED, /* its counts would mislead */
	BENCHMARK_FAILED,
	BENCHMARK_STATES
};

struct benchmark {
	char *name; /* plain */
	enum benchmark_state state;
	int status; /* a wait status, if it has failed */
	GPtrArray *remarks; /* plain, but for their newlines */

	json_object *entry; /* as a baseline would have it; NULL unless it was measured */
	const json_object *stored; /* or NULL */
	uint64_t allowed_ppm;
	GArray *comparisons; /* one for each count */
};

#define for_each_comparison(each, benchmark) \
	for_each_element(struct comparison, each, (benchmark)->comparisons)

/* Adds one to a list, and takes over its name. */
struct benchmark *benchmark_add(GPtrArray *benchmarks, char *name, enum benchmark_state state);
void benchmark_remark(struct benchmark *benchmark, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* It has no counts after this. */
void benchmark_give_up(struct benchmark *benchmark, enum benchmark_state state, int status,
		       const char *why);

const char *benchmark_state_name(enum benchmark_state state);
bool benchmark_is_per_iteration(const struct benchmark *benchmark);

#endif
