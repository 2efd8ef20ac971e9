/* SPDX-License-Identifier: MIT */
/* What record and top share: it turns the monitor's messages into a profile. */
#ifndef MEASURE_SAMPLING_H
#define MEASURE_SAMPLING_H

#include "measure/given-symbols.h"
#include "profile/perf-file.h"
#include "measure/target.h"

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
	bool complete; /* the VM has said that it sent all */

	struct guest_files files;
	struct given_symbols given;
	bool awaits_linux; /* which has yet to boot */
	struct sample *sample;
};

/* As target_parse(). @own is one group. */
void sampling_parse(struct sampling *sampling, const struct subcommand *command,
		    struct option_group own, char **argv);

/* The rest are for measure(), in this order. Set the sink before the second. */
void sampling_prepare(struct sampling *sampling);
bool sampling_start(struct sampling *sampling);
/* As control_wait(). */
bool sampling_wait(struct sampling *sampling, int timeout_ms);
void sampling_stop(struct sampling *sampling);

/* Says so if samples were lost, or the period was raised. */
void sampling_warn(const struct sampling *sampling);

#endif
