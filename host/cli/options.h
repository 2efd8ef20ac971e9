/* SPDX-License-Identifier: MIT */
/* Command-line options, from tables that also produce the help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <glib.h>
#include <vpmu/model.h>

struct cli_option {
	const char *name; /* NULL ends a table */
	const char *argument; /* as the help shows it; NULL if it takes none */
	void (*set)(void *target, const char *value);
	const char *help;
	char letter; /* optional */
};

struct option_group {
	const char *title; /* NULL ends a list */
	const struct cli_option *options;
	void *target;
	const char **given; /* optional: gets the name of an option that was */
};

struct subcommand {
	const char *name;
	const char *usage;
	const char *summary;
	/* Gets the arguments from its own name on. Returns a wait status. */
	int (*main)(const struct subcommand *self, char **argv);
};

/*
 * Applies the options up to the first other word, or up to and including "--". Returns the
 * remaining words. Exits after --help or a mistake.
 */
char **parse_options(const struct subcommand *command, const struct option_group *groups,
		     char **argv);

/* Exits unless the option's value is a number in that range. */
guint64 parse_number(const char *option, const char *value, guint64 least, guint64 most);

/* The value of --privilege. */
uint32_t parse_privilege(const char *value);

/* The value of -x. */
const char *parse_separator(const char *value);

/* Exits, listing the names, if there is no such PMU. */
const struct vpmu_model *find_pmu(const char *name);

#endif
