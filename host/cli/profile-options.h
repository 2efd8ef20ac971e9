/* SPDX-License-Identifier: MIT */
/* What report, annotate and diff share: which part of a profile to show, and in what form. */
#ifndef CLI_PROFILE_OPTIONS_H
#define CLI_PROFILE_OPTIONS_H

#include "cli/fields.h"
#include "cli/options.h"
#include "profile/views/ranking.h"
#include "profile/views/table.h"

struct profile_options {
	const char *event; /* or NULL for the first */
	struct filter filter;
	bool hides_inlined, trusts_newer_source, is_wide;
	struct field_format format;
};

/* Parses those and a command's own, in any order. Returns the other words. */
GPtrArray *profile_parse(struct profile_options *options, const struct subcommand *command,
			 struct option_group own, char **argv);

/* The rest exit if they fail. This gives the number of the chosen event. */
struct calls *profile_read(const struct profile_options *options, const char *path,
			   unsigned int *event);
void profile_check_filter(const struct calls *calls, unsigned int event, const char *path);

/* As find_functions(). */
GPtrArray *profile_functions(const struct ranking *ranking, const char *text);

/* Shortened to the terminal, unless the user has asked for all. The first frees the table. */
void profile_print_table(const struct profile_options *options, struct table *table);
char *profile_fit_name(const struct profile_options *options, const char *name, size_t beside);

#endif
