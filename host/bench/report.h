/* SPDX-License-Identifier: MIT */
/* The benchmarks of a run, for people. Each gives a whole text. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "bench/benchmark.h"

/* Fits names to that width, unless it is 0. */
char *report_table(const GPtrArray *benchmarks, unsigned int width);
char *report_markdown(const GPtrArray *benchmarks);

#endif
