/* SPDX-License-Identifier: MIT */
/*
 * A framework for benchmarks, which runs each case for a time and reports the cost of an iteration.
 * vpmu has it run one case in each guest, and gives it a clock that repeats.
 */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "bench/trial.h"
#include "vm/neutral.h"

/* Where a harness is told to put its results. */
#define HARNESS_RESULTS NEUTRAL_HOME "/results"
#define NO_HARNESS "none"

/* One that holds cases. */
struct harness_program {
	char *prefix; /* for their names, or NULL */
	const char *directory;
	char **command;
};

/* As the harness has timed it. */
struct cost {
	double ns; /* of one iteration */
	double iterations; /* 0 if the case was skipped, or is none */
};

struct harness {
	const char *name, *title;
	/* Text that its programs have in them, up to a NULL. Any one is enough. */
	const char *const *marks;
	/* Optional: whether a command is its own by the words alone. */
	bool (*owns)(char *const *command);
	/*
	 * Optional: for such a command, makes what it needs on the host and in @scratch, and adds
	 * each struct harness_program. Any other command is one itself.
	 */
	bool (*prepare)(char *const *command, const GPtrArray *variables, const char *directory,
			const char *scratch, GPtrArray *programs, GError **error);

	/* Optional: for any command, puts files of its own in @scratch. */
	bool (*install)(const char *scratch, GError **error);

	/* Has a program list its cases, or run one. @by_cpu_time is only a wish. */
	void (*set_up_listing)(struct trial *trial);
	void (*set_up_case)(struct trial *trial, bool by_cpu_time);
	/* After such a trial has succeeded. */
	void (*read_listing)(const struct trial *trial, GPtrArray *names);
	bool (*read_cost)(const struct trial *trial, bool by_cpu_time, struct cost *cost,
			  GError **error);

	/* Where the iterations run, for a profile. If that starts cold, so does the modelled clock.
	 */
	struct scope timed;
	unsigned int clock_rate; /* if it cannot be told to take less than seconds; or 0 */
	bool has_cpu_time;
};

extern const struct harness google_harness, go_harness, criterion_harness, pytest_harness;

/* The first takes NO_HARNESS, for which the second returns NULL. */
bool check_harness_name(const char *name, GError **error);
const struct harness *harness_named(const char *name);
/* For a command in that directory. Returns NULL if it seems to use none. */
const struct harness *harness_of(const struct vm_config *config, char *const *command,
				 const char *directory);

/* The rest are for the harnesses. */

bool harness_is_in(const struct harness *harness, const char *path);
/* Whether a word names a program of that name, in any directory. */
bool is_program(const char *word, const char *name);
void add_program(GPtrArray *programs, char *prefix, const char *directory, GPtrArray *words);

/* Each adds words, up to a NULL. */
void add_words(GPtrArray *words, const char *const *more);
void trial_insert_words(struct trial *trial, guint place, const char *const *more);
void trial_append_words(struct trial *trial, const char *const *more);
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The first group of each match. */
void add_matches(GPtrArray *names, const char *pattern, const GString *text);

/*
 * Runs a tool on the host, with our stderr, and with each NAME=VALUE added to our environment.
 * Returns its output, or NULL if it has failed.
 */
char *run_tool(const GPtrArray *words, const GPtrArray *variables, const char *directory,
	       GError **error);

#endif
