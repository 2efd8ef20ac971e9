/* SPDX-License-Identifier: MIT */
/* Command-line options, from tables that also produce the help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "vm/vm.h"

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
	int (*main)(char **argv);
};

extern const struct subcommand run_subcommand, boot_subcommand, list_subcommand, doctor_subcommand;
extern const struct subcommand trace_subcommand, replay_subcommand, repro_subcommand;
extern const struct subcommand stat_subcommand, record_subcommand, report_subcommand,
	top_subcommand;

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

/* The target of both is a struct vm_config. The second is for guests that run a command. */
extern const struct cli_option vm_options[], linux_options[];

/* Exits if the options contradict each other. */
void vm_options_check(const struct vm_config *config);

/* Exits if any of linux_options was given. @instead is the option that stands for a command. */
void refuse_linux_options(const struct vm_config *config);

/* Exits unless the model, which is NULL for none, has each of the quirks. */
void check_quirks(const struct vpmu_model *model, const GPtrArray *quirks);

/* Exits, listing the names, if there is no such PMU. */
const struct vpmu_model *find_pmu(const char *name);

#endif
