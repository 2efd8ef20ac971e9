// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <vpmu/core.h>
#include <vpmu/cost.h>
#include "agent/protocol.h"
#include "cli/options.h"
#include "cli/print.h"
#include "cli/version.h"

/* Each is defined in cmd-NAME.c. The help lists them in this order. */
/* clang-format off */
#define FOR_EACH_SUBCOMMAND(X) \
	X(run) X(boot) X(stat) X(record) X(report) X(annotate) X(diff) X(bench) X(top) \
	X(trace) X(replay) X(repro) X(calibrate) X(list) X(doctor)
/* clang-format on */

#define DECLARE(name) extern const struct subcommand name##_subcommand;
#define LIST(name) &name##_subcommand,

FOR_EACH_SUBCOMMAND(DECLARE)
static const struct subcommand *const subcommands[] = { FOR_EACH_SUBCOMMAND(LIST) };

static void show_help(void)
{
	puts("Usage: vpmu COMMAND [ARG]...\n"
	     "Gives a virtual machine a performance monitoring unit (PMU).\n\n"
	     "Commands:");
	for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
		printf("  %-9s %s\n", subcommands[i]->name, subcommands[i]->summary);
	puts("\n'vpmu COMMAND --help' shows a command's options, and 'vpmu --version' the version.\n"
	     "Try: vpmu run -- perf stat -e instructions:u,branches:u ls");
}

/* Otherwise the next file opened would take a closed stream's place. */
static void fill_closed_stdio(void)
{
	for (int fd = 0; fd < 3; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			must(open("/dev/null", O_RDWR), "open /dev/null");
}

static void check_output(void)
{
	if (!fflush(stdout) && !ferror(stdout))
		return;
	complain("cannot write to stdout: %s; send it elsewhere", g_strerror(errno));
	_exit(EXIT_VPMU_FAILED);
}

int main(int argc, char **argv)
{
	print_remarks();
	fill_closed_stdio();
	atexit(check_output);
	if (argc < 2)
		die("no command given; see 'vpmu --help'");
	for (size_t i = 0; i < G_N_ELEMENTS(subcommands); i++)
		if (g_str_equal(argv[1], subcommands[i]->name))
			exit_like(subcommands[i]->main(subcommands[i], argv + 1));

	if (g_strv_contains((const char *[]){ "--help", "-h", "help", NULL }, argv[1]))
		show_help();
	else if (g_str_equal(argv[1], "--version"))
		printf("vpmu " VERSION " (cost model %u, or %u when flat)\n",
		       vpmu_core_model_version(), vpmu_cost_model_version());
	else
		die("unknown %s '%s'; see 'vpmu --help'", *argv[1] == '-' ? "option" : "command",
		    argv[1]);
	return EXIT_SUCCESS;
}
