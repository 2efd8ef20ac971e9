/* SPDX-License-Identifier: MIT */
/* The options with which stat, record and top name what to measure. */
#ifndef CLI_TARGET_OPTIONS_H
#define CLI_TARGET_OPTIONS_H

#include "cli/options.h"
#include "measure/sampling.h"

#define TARGET_USAGE "{-- COMMAND [ARG]... | --boot IMAGE | --attach SOCKET | --domain NAME}"

/* Their target is a struct target. check_scope() exits unless the rest of that suits the scope. */
extern const struct cli_option event_options[], scope_options[];
void check_scope(const struct target *target);

/*
 * Parses a subcommand's @own groups of options, its target and its events, which are
 * @default_events without -e. Then opens the target. Exits after a mistake.
 */
void target_parse(struct target *target, const struct subcommand *command,
		  const struct option_group *own, const char *default_events, char **argv);

/* The same for a command that samples. @own is one group. */
void sampling_parse(struct sampling *sampling, const struct subcommand *command,
		    struct option_group own, char **argv);

/* Calls target_measure(), and exits if that fails. Returns the guest's wait status. */
int measure_and_report(struct target *target, bool needs_symbols, measure_fn *measure,
		       void *opaque);

#endif
