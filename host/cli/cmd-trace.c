// SPDX-License-Identifier: MIT
/* QEMU writes a bare script to a pipe. A thread replays it, which decodes and checks it. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>
#include "base/signals.h"
#include "cli/claims.h"
#include "cli/guest-outcome.h"
#include "cli/output.h"
#include "cli/print.h"
#include "cli/vm-options.h"
#include "lab/player.h"
#include "vm/boot.h"
#include "vm/run.h"

struct trace {
	struct output output;
	const char *image;
	struct play_options play;
	FILE *raw;
	enum play_result result;
};

static void set_output(void *target, const char *value)
{
	((struct trace *)target)->output.path = value;
}

static void set_image(void *target, const char *value)
{
	((struct trace *)target)->image = value;
}

static void tell(const char *line)
{
	complain("%s", line);
}

static void *decode(void *data)
{
	struct trace *trace = data;

	trace->result = play(trace->raw, &trace->play);
	/* The guest must not be left waiting on a full pipe. */
	while (getc(trace->raw) != EOF)
		continue;
	return NULL;
}

static struct vm_outcome run_traced(struct trace *trace, struct vm_config *config, char **command)
{
	GThread *decoder;
	struct vm_outcome outcome;
	int ends[2];

	must(pipe2(ends, O_CLOEXEC), "make a pipe");
	must(fcntl(ends[1], F_SETFD, 0), "pass a pipe to QEMU");
	trace->raw = fdopen(ends[0], "r");
	must(trace->raw ? 0 : -1, "read a pipe");
	strings_add(config->cpu_properties, "vpmu-trace=/dev/fd/%d", ends[1]);

	decoder = thread_without_signals("trace", decode, trace);
	outcome = trace->image ? vm_boot(config, trace->image) : vm_run(config, command);
	close(ends[1]);
	g_thread_join(decoder);
	fclose(trace->raw);
	return outcome;
}

static char **parse_target(const struct subcommand *self, struct trace *trace,
			   struct vm_config *config, char **argv)
{
	static const struct cli_option options[] = {
		{ "output", "FILE", set_output, "where the trace goes (stderr)", 'o' },
		{ "boot", "IMAGE", set_image, "boot this kernel instead of running a command", 0 },
		{ 0 },
	};
	const struct option_group groups[] = {
		{ "Options", options, trace, NULL },
		{ "VM options", vm_options, config, NULL },
		{ "Guest options", linux_options, config, NULL },
		{ 0 },
	};
	char **command;

	vm_config_init(config);
	command = parse_options(self, groups, argv);
	config->pmu_is_chosen = true;
	vm_options_check(config, command);
	if (!config->pmu)
		die("there is no PMU to trace but vpmu's own; leave out --pmu off or --pmu host");
	if (!trace->image == !*command)
		die("trace one thing: give either '-- COMMAND' or '--boot IMAGE'");
	if (trace->image)
		refuse_linux_options(config);
	return command;
}

static int trace_main(const struct subcommand *self, char **argv)
{
	static struct trace trace = { .play = { .show_all = true, .tell = tell, .name = "trace" } };
	static struct vm_config config;
	char **command = parse_target(self, &trace, &config, argv);
	struct vm_outcome outcome;
	GError *error = NULL;
	int status;

	claim_guest(&config, trace.image, *command ? command : NULL);
	trace.output.is_stream = true;
	if (trace.output.path)
		output_prepare(&trace.output, "-o", "trace");
	trace.play.out = trace.output.path ? output_open(&trace.output, &error) : stderr;
	if (!trace.play.out)
		die_of(error);
	trace.play.findings_in_out = trace.output.path;

	outcome = run_traced(&trace, &config, command);
	status = report_outcome(&outcome);
	/* What a guest did before it crashed is a result. Linux's boot, with no command, is not. */
	if (outcome.not_executed || (trace.result == PLAY_EMPTY && status))
		output_discard(&trace.output);
	else if (trace.output.path)
		output_commit(&trace.output);
	if (trace.result != PLAY_OK && trace.result != PLAY_EMPTY && !WIFSIGNALED(status))
		die("the trace does not replay as it was recorded; report this");
	return status;
}

const struct subcommand trace_subcommand = {
	.name = "trace",
	.usage = "[-o FILE] [OPTION]... {-- COMMAND [ARG]... | --boot IMAGE}",
	.summary = "Log a guest's PMU accesses, decoded, and name the driver mistakes in them",
	.main = trace_main,
};
