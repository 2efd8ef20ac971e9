/* SPDX-License-Identifier: MIT */
/* `vpmu stat --baseline` and `--save-baseline`. */
#ifndef CLI_STAT_BASELINE_H
#define CLI_STAT_BASELINE_H

#include "bench/subject.h"
#include "cli/baseline-options.h"

struct baseline_job {
	struct baseline_options options;
	json_object *setup;
	bool seems_harness;
	struct series series; /* which has no trials unless they were needed */
};

/* Before the run. Returns whether a baseline was asked for, and exits if it cannot be used. */
bool baseline_prepare(struct baseline_job *job, struct target *target);

/* Saves or compares, if the target's wait status shows success. Returns vpmu's own. */
int baseline_finish(struct baseline_job *job, struct counting *counting, int status);

#endif
