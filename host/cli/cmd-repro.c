// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <sys/wait.h>
#include "cli/options.h"
#include "cli/print.h"
#include "lab/repro.h"

struct request {
	bool list, all;
	struct repro_options options;
};

static void print_lines(const char *prefix, const GPtrArray *lines)
{
	for (guint i = 0; i < lines->len; i++)
		printf("%s%s\n", prefix, (char *)lines->pdata[i]);
}

static void tell_story(const struct repro_case *bug, const struct repro_result *result)
{
	if (result->transcript->len)
		printf("%s: %s\n", bug->name, bug->symptom);
	print_lines("", result->transcript);
	if (result->verdict == REPRO_PASSED)
		printf("\nWhy:\n%s\nReported in %s.\n\nPASS: %s\n", bug->why, bug->reported_in,
		       "the bug appeared, and then the right behaviour");
}

static void print_tap(const struct repro_case *bug, const struct repro_result *result)
{
	bool passed = result->verdict == REPRO_PASSED;

	printf("%sok %td - %s\n", passed ? "" : "not ", bug - repro_cases + 1, bug->name);
	print_lines("# ", passed ? result->summary : result->transcript);
	fflush(stdout);
}

static enum repro_verdict run_case(const struct request *request, const struct repro_case *bug)
{
	struct repro_result result = repro_run(bug, &request->options);
	enum repro_verdict verdict = result.verdict;

	if (result.signal)
		exit_like(W_EXITCODE(0, result.signal));
	if (result.error)
		complain("%s", result.error->message);
	if (request->all)
		print_tap(bug, &result);
	else
		tell_story(bug, &result);
	repro_result_clear(&result);
	return verdict;
}

static enum repro_verdict run_all(const struct request *request)
{
	enum repro_verdict worst = REPRO_PASSED;
	size_t count = 0;

	while (repro_cases[count].name)
		count++;
	printf("TAP version 13\n1..%zu\n", count);
	fflush(stdout);
	for (size_t i = 0; i < count; i++) {
		enum repro_verdict verdict = run_case(request, &repro_cases[i]);

		worst = MAX(worst, verdict);
	}
	return worst;
}

static void list_cases(void)
{
	g_autoptr(GPtrArray) rows = strings_new();

	strings_add(rows, "CASE\tKIND\tPMU\tSYMPTOM");
	for (const struct repro_case *bug = repro_cases; bug->name; bug++)
		strings_add(rows, "%s\t%s\t%s\t%s", bug->name, bug->is_quirk ? "quirk" : "driver",
			    bug->pmu, bug->symptom);
	print_table(rows);
}

static struct request *request_of(void *target)
{
	return target;
}

static void set_list(void *target, const char *value G_GNUC_UNUSED)
{
	request_of(target)->list = true;
}

static void set_all(void *target, const char *value G_GNUC_UNUSED)
{
	request_of(target)->all = true;
}

static void set_pmu(void *target, const char *value)
{
	request_of(target)->options.pmu = find_pmu(value);
}

static void add_quirk(void *target, const char *value)
{
	strings_add(request_of(target)->options.quirks, "%s", value);
}

static void set_no_quirk(void *target, const char *value G_GNUC_UNUSED)
{
	request_of(target)->options.no_quirk = true;
}

static void set_verbose(void *target, const char *value G_GNUC_UNUSED)
{
	request_of(target)->options.verbose = true;
}

static int repro_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "list", NULL, set_list, "show the cases (the default)", 0 },
		{ "all", NULL, set_all, "run every case, and print TAP", 0 },
		{ "pmu", "NAME", set_pmu, "use this PMU instead of the case's own", 0 },
		{ "quirk", "NAME", add_quirk, "switch a quirk on in both runs", 0 },
		{ "no-quirk", NULL, set_no_quirk, "leave the case's own quirk off in both runs",
		  0 },
		{ "verbose", NULL, set_verbose, "show QEMU's command line and messages", 'v' },
		{ 0 },
	};
	static struct request request;
	const struct option_group groups[] = { { "Options", options, &request, NULL }, { 0 } };
	const char *name;

	request.options.quirks = strings_new();
	argv = parse_options(self, groups, argv);
	name = *argv;
	if (name)
		argv = parse_options(self, groups, argv);
	if (*argv)
		die("unexpected argument '%s'; name one case, or run them all with --all", *argv);
	if (request.list + request.all + (name != NULL) > 1)
		die("--list, --all and a case's name exclude each other; give one of them");

	if (name && !find_repro_case(name))
		die("unknown case '%s'; choose one from 'vpmu repro --list'", name);
	if (name)
		return W_EXITCODE(run_case(&request, find_repro_case(name)), 0);
	if (request.all)
		return W_EXITCODE(run_all(&request), 0);
	list_cases();
	return 0;
}

const struct subcommand repro_subcommand = {
	.name = "repro",
	.usage = "[OPTION]... [--list | --all | NAME]",
	.summary = "Reproduce a known counter bug in a guest, and show its fix",
	.main = repro_main,
};
