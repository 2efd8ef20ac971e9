/* SPDX-License-Identifier: MIT */
/* The options of a baseline, which stat and bench share. */
#ifndef CLI_BASELINE_OPTIONS_H
#define CLI_BASELINE_OPTIONS_H

#include "bench/baseline-file.h"
#include "bench/pool.h"
#include "cli/options.h"
#include "cli/output.h"

#define STATUS_REGRESSED W_EXITCODE(123, 0)

struct baseline_options {
	const char *path, *threshold; /* as given, or NULL */
	struct output saved;

	uint64_t allowed_ppm;
	struct baseline stored; /* if there is a path */
};

/* Their target is a struct baseline_options. */
extern const struct cli_option baseline_options[];

/* These exit if they fail. The first checks the options, and reads the baseline. */
void baseline_options_open(struct baseline_options *options, struct vm_config *config);
void baseline_options_save(struct baseline_options *options, const struct baseline *baseline);

/* Copies stdin, so that each of several runs can read all of it. Returns a path to open it by. */
char *keep_input(const struct vm_config *config);

/* For 0, as many jobs as suit the host. */
struct pool pool_for(const struct vm_config *config, unsigned int jobs);

#endif
