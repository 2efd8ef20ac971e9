/* SPDX-License-Identifier: MIT */
/* The benchmarks of a run, for other programs. Each gives a whole text of JSON. */
#ifndef BENCH_EXPORTS_H
#define BENCH_EXPORTS_H

#include "bench/benchmark.h"

char *export_json(const GPtrArray *benchmarks);
/* These two have only the benchmarks that were measured. */
char *export_bencher(const GPtrArray *benchmarks);
char *export_github(const GPtrArray *benchmarks);

#endif
