/* SPDX-License-Identifier: MIT */
/* `vpmu stat --baseline` and `--save-baseline`. */
#ifndef CLI_STAT_BASELINE_H
#define CLI_STAT_BASELINE_H

#include "cli/options.h"
#include "cli/output.h"
#include "measure/baseline.h"

#define EXIT_REGRESSED 123

struct baseline_job {
	const char *path, *threshold; /* as given, or NULL */
	struct output saved;
	uint64_t allowed_ppm;
	struct baseline stored, run;
};

/* Their target is a struct baseline_job. */
extern const struct cli_option baseline_options[];

/* Before the run. Returns whether a baseline was asked for, and exits if it cannot be used. */
bool baseline_prepare(struct baseline_job *job, struct target *target);

/* Saves or compares, if the target's wait status shows success. Returns vpmu's own. */
int baseline_finish(struct baseline_job *job, const struct counting *counting, int status);

#endif
