/* SPDX-License-Identifier: MIT */
/* Measures a suite, and holds it to a baseline. */
#ifndef BENCH_GATE_H
#define BENCH_GATE_H

#include "bench/gate-state.h"

/* Gives the benchmarks, in the order of their names. One that fails is no failure of this. */
bool gate_run(struct gate *gate, GError **error);

/* Those that it has not measured stay, if they were not selected. */
void gate_store(const struct gate *gate, const struct baseline *older, struct baseline *newer);

#endif
