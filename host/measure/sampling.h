/* SPDX-License-Identifier: MIT */
/* What record and top share: it turns the monitor's messages into a profile. */
#ifndef MEASURE_SAMPLING_H
#define MEASURE_SAMPLING_H

#include <linux/perf_event.h>
#include "measure/given-symbols.h"
#include "measure/target.h"
#include "profile/perf-file.h"

struct sampling {
	struct target target;
	uint64_t asked_period; /* 0 for the default */
	GPtrArray *symbol_files;

	struct code *code;
	struct profile_info info;
	struct profile_sink sink;
	struct control_start start;
	uint64_t samples;
	uint64_t final_period;
	bool started;
	bool complete; /* the VM has said that it sent all */

	struct guest_files files;
	struct given_symbols given;
	bool awaits_linux; /* which has yet to boot */
	struct sample *sample;
};

/* After target_open(): reads the files of symbols. */
bool sampling_open(struct sampling *sampling, GError **error);

/* These two are for measure(), in this order. Set the sink between them. */
bool sampling_prepare(struct sampling *sampling, GError **error);
/* Feeds the sink until the end. Calls @tick at the start, and then at least every @tick_ms. */
bool sampling_run(struct sampling *sampling, int tick_ms, measure_fn *tick, void *opaque,
		  GError **error);

/* After sampling_prepare(): the event as a perf.data describes it. */
struct perf_event_attr sampling_perf_event(const struct sampling *sampling);

/* Says so if samples were lost, or the period was raised. */
void sampling_warn(const struct sampling *sampling);

#endif
