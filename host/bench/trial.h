/* SPDX-License-Identifier: MIT */
/* One neutral run that keeps none of its writes. Each has a process, so that many run at once. */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include "base/json.h"
#include "measure/counting.h"

/* The name of the one region of a target that is not of regions. */
#define WHOLE ""

struct trial {
	/* To set. The target is open, and its own command, variables and results may be replaced.
	 */
	struct target target;
	const char *directory;
	const char *input; /* a file, or NULL for none */
	const char *case_name; /* if it runs one of a harness */

	/* To profile the first event, and not count. */
	const json_object *totals; /* of each region, to scale its profile to; or NULL */
	uint64_t period; /* 0 for an exact profile */

	/* Afterwards. */
	int status; /* a wait status */
	char *error; /* what vpmu has to say, if it has failed; or NULL */
	GString *out, *err, *results;
	/*
	 * After a count: "regions" with an entry for each, "libraries", "running-ns" and
	 * "idle-ns". After a profile: "regions" with the profile of each.
	 */
	json_object *report;
};

/* With its own list of variables. */
struct trial *trial_for(const struct target *target, const char *directory, const char *input);

static inline json_object *trial_region(const struct trial *trial, const char *name)
{
	return json_member(json_member(trial->report, "regions"), name);
}

/* In its own process, whose streams are the command's. Returns the report, with its "status". */
json_object *trial_run(struct trial *trial);

/* Why it has failed, with the end of the command's output. */
char *trial_failure(const struct trial *trial);

/* After any count: an object with a baseline's entry for each region. Returns NULL on failure. */
json_object *entries_of(struct counting *counting, GError **error);

#endif
