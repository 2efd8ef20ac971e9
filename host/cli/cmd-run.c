// SPDX-License-Identifier: MIT
#include "cli/guest-outcome.h"
#include "cli/print.h"
#include "cli/vm-options.h"
#include "vm/run.h"

static int run_main(const struct subcommand *self, char **argv)
{
	static struct vm_config config;
	const struct option_group groups[] = {
		{ "VM options", vm_options, &config, NULL },
		{ "Guest options", linux_options, &config, NULL },
		{ 0 },
	};
	struct vm_outcome outcome;
	char **command;

	vm_config_init(&config);
	command = parse_options(self, groups, argv);
	vm_options_check(&config, command);
	if (!*command)
		die("no command to run; name one, as in 'vpmu run -- perf stat ls'");
	outcome = vm_run(&config, command);
	return report_outcome(&outcome);
}

const struct subcommand run_subcommand = {
	.name = "run",
	.usage = "[OPTION]... -- COMMAND [ARG]...",
	.summary = "Run a command in a Linux guest that has a PMU and sees the host's files",
	.main = run_main,
};
