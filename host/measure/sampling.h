/* SPDX-License-Identifier: MIT */
/* What record and top share: it sets a profile up with the monitor, and runs it. */
#ifndef MEASURE_SAMPLING_H
#define MEASURE_SAMPLING_H

#include <linux/perf_event.h>
#include "measure/sampling-state.h"

/* After target_open(): reads the files of symbols. */
bool sampling_open(struct sampling *sampling, GError **error);

/* These two are for measure(), in this order. Set the sink between them. */
bool sampling_prepare(struct sampling *sampling, GError **error);
/* Feeds the sink until the end. Calls @tick at the start, and then at least every @tick_ms. */
bool sampling_run(struct sampling *sampling, int tick_ms, measure_fn *tick, void *opaque,
		  GError **error);

/* After sampling_prepare(): the event as a perf.data describes it. */
struct perf_event_attr sampling_perf_event(const struct sampling *sampling);

/* After the run: adds the names of all that JIT compilers have told of. */
void sampling_read_jit_code(struct sampling *sampling);

/* Says so if anything was lost, or the period was raised. */
void sampling_warn(const struct sampling *sampling);

#endif
