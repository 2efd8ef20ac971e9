/* SPDX-License-Identifier: MIT */
/* What to measure. Documentation/users/benchmarks.md has the format of the file. */
#ifndef BENCH_SUITE_H
#define BENCH_SUITE_H

#include "base/error.h"
#include "base/text.h"

#define DEFAULT_SUITE "vpmu-bench.ini"

/* A section of the file. It gives one benchmark, or one for each region or case. */
struct recipe {
	const char *name; /* plain; NULL if there is no file */
	size_t line;
	char **command;
	const char *directory; /* absolute */
	const char *input; /* absolute, or NULL */
	GPtrArray *env; /* NAME=VALUE */
	const char *function; /* or NULL */
	bool of_regions;

	/* For these, NULL or -1 leaves it to the options. */
	const char *harness, *events;
	size_t events_line;
	int64_t allowed_ppm, warmups;

	GPtrArray *storage; /* owns the text, which a suite's recipes share */
};

/* With no command or directory yet. */
struct recipe recipe_default(void);

/* Returns each struct recipe, or NULL. An error names its line. The paths are from @directory. */
GPtrArray *suite_parse(const char *text, size_t size, const char *directory, GError **error);
GPtrArray *suite_read(const char *path, char **directory, GError **error);

#endif
