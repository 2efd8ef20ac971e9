// SPDX-License-Identifier: MIT
/* Runs each case twice, and checks that the guest saw first the bug and then the right thing. */
#include <stdio.h>
#include <sys/wait.h>
#include <vpmu/quirk.h>
#include "agent/protocol.h"
#include "cli/options.h"
#include "vm/qemu.h"
#include "lab/repro-cases.h"
#include "lab/repro-guest.h"

#define KERNELS "share/vpmu/repro/"
#define MEMORY_MIB 32

struct request {
	bool list, all, no_quirk, verbose;
	const struct vpmu_model *pmu; /* NULL for each case's own */
	GPtrArray *quirks;
};

static const struct half {
	const char *verdict, *failure;
	const char *word; /* for a driver case's kernel */
	bool with_quirk;
} halves[] = {
	{ SAW_BUG, "the bug did not appear", "wrong", true },
	{ SAW_RIGHT, "the right behaviour did not appear", "right", false },
};

/* The values are exit statuses, and a greater one is worse. */
enum outcome {
	PASSED,
	FAILED,
	NOT_RUN = EXIT_VPMU_FAILED,
};

struct result {
	enum outcome outcome;
	GPtrArray *transcript; /* of both halves */
	GPtrArray *summary;
};

static char *kernel_path(const struct repro_case *bug)
{
	g_autofree char *relative = g_strconcat(KERNELS, bug->name, NULL);

	return installed_path(relative);
}

static void configure(struct vm_config *config, const struct request *request,
		      const struct repro_case *bug, const struct half *half)
{
	vm_config_init(config);
	config->pmu = request->pmu ? request->pmu : find_pmu(bug->pmu);
	if (!bug->without_guest)
		config->memory_mib = MAX(MEMORY_MIB, architecture_of(config->pmu)->memory_step_mib);
	config->verbose = request->verbose;
	if (bug->is_quirk && half->with_quirk && !request->no_quirk)
		strings_add(config->quirks, "%s", bug->name);
	for (guint i = 0; i < request->quirks->len; i++)
		if (!g_ptr_array_find_with_equal_func(config->quirks, request->quirks->pdata[i],
						      g_str_equal, NULL))
			strings_add(config->quirks, "%s", (char *)request->quirks->pdata[i]);
	if (!bug->is_quirk)
		strings_add(config->kernel_args, "%s", half->word);
	if (bug->has_sibling)
		config->threads = 2;
	if (bug->reboots)
		qemu_option(config->qemu_args, "-action", "reboot=reset");
}

static char *heading(const struct vm_config *config, const struct repro_case *bug,
		     const struct half *half)
{
	g_autofree char *quirks = g_strjoinv(", ", (char **)config->quirks->pdata);
	g_autofree char *code =
		bug->is_quirk ? g_strdup("The kernel") : g_strdup_printf("The %s code", half->word);

	return g_strdup_printf("%s on %s, with %s%s:", code, vpmu_model_info(config->pmu)->name,
			       *quirks ? "quirk " : "no quirk", quirks);
}

/* Unlike check_quirks(), this lets the other cases of --all run. */
static bool can_run(const struct vm_config *config, const struct repro_case *bug, const char *image)
{
	const struct architecture *needed = image ? architecture_of(find_pmu(bug->pmu)) : NULL;
	const char *problem = image ? file_problem(image) : NULL;
	struct vpmu_error error;

	if (needed && architecture_of(config->pmu) != needed) {
		complain("'%s' is a case for %s; give --pmu one of its PMUs, such as %s", bug->name,
			 needed->name, bug->pmu);
		return false;
	}
	if (problem) {
		complain("cannot read %s: %s; run make to build it", image, problem);
		return false;
	}
	for (guint i = 0; i < config->quirks->len; i++) {
		if (!vpmu_check_quirk(config->pmu, config->quirks->pdata[i], &error)) {
			complain("%s; see 'vpmu list quirks'", error.message);
			return false;
		}
	}
	return true;
}

static enum outcome run_half(const struct request *request, const struct repro_case *bug,
			     const struct half *half, struct result *result)
{
	g_autofree char *image = bug->without_guest ? NULL : kernel_path(bug);
	g_autoptr(GPtrArray) lines = strings_new();
	struct vm_config config;
	const char *verdict;
	bool finished;

	configure(&config, request, bug, half);
	finished = can_run(&config, bug, image) &&
		   (bug->without_guest ? bug->without_guest(&config, half == halves, lines) :
					 repro_guest_run(&config, image, lines));
	if (lines->len) {
		strings_add(result->transcript, "%s", "");
		g_ptr_array_add(result->transcript, heading(&config, bug, half));
	}
	for (guint i = 0; i < lines->len; i++)
		strings_add(result->transcript, "  %s", (char *)lines->pdata[i]);
	vm_config_free(&config);
	if (!finished)
		return NOT_RUN;

	verdict = lines->pdata[lines->len - 1];
	strings_add(result->summary, "%s", verdict);
	if (g_str_has_prefix(verdict, half->verdict))
		return PASSED;
	strings_add(result->transcript, "FAIL: %s", half->failure);
	return FAILED;
}

static void print_lines(const char *prefix, const GPtrArray *lines)
{
	for (guint i = 0; i < lines->len; i++)
		printf("%s%s\n", prefix, (char *)lines->pdata[i]);
}

static void tell_story(const struct repro_case *bug, const struct result *result)
{
	if (result->transcript->len)
		printf("%s: %s\n", bug->name, bug->symptom);
	print_lines("", result->transcript);
	if (result->outcome == PASSED)
		printf("\nWhy:\n%s\nReported in %s.\n\nPASS: %s\n", bug->why, bug->reported_in,
		       "the bug appeared, and then the right behaviour");
}

static void print_tap(const struct repro_case *bug, const struct result *result)
{
	bool passed = result->outcome == PASSED;

	printf("%sok %td - %s\n", passed ? "" : "not ", bug - repro_cases + 1, bug->name);
	print_lines("# ", passed ? result->summary : result->transcript);
	fflush(stdout);
}

static enum outcome run_case(const struct request *request, const struct repro_case *bug)
{
	struct result result = { PASSED, strings_new(), strings_new() };

	for (size_t i = 0; i < G_N_ELEMENTS(halves) && result.outcome != NOT_RUN; i++) {
		enum outcome outcome = run_half(request, bug, &halves[i], &result);

		result.outcome = MAX(result.outcome, outcome);
	}
	if (request->all)
		print_tap(bug, &result);
	else
		tell_story(bug, &result);
	g_ptr_array_unref(result.transcript);
	g_ptr_array_unref(result.summary);
	return result.outcome;
}

static enum outcome run_all(const struct request *request)
{
	enum outcome worst = PASSED;
	size_t count = 0;

	while (repro_cases[count].name)
		count++;
	printf("TAP version 13\n1..%zu\n", count);
	fflush(stdout);
	for (size_t i = 0; i < count; i++) {
		enum outcome outcome = run_case(request, &repro_cases[i]);

		worst = MAX(worst, outcome);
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
	request_of(target)->pmu = find_pmu(value);
}

static void add_quirk(void *target, const char *value)
{
	strings_add(request_of(target)->quirks, "%s", value);
}

static void set_no_quirk(void *target, const char *value G_GNUC_UNUSED)
{
	request_of(target)->no_quirk = true;
}

static void set_verbose(void *target, const char *value G_GNUC_UNUSED)
{
	request_of(target)->verbose = true;
}

static int repro_main(char **argv)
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

	request.quirks = strings_new();
	argv = parse_options(&repro_subcommand, groups, argv);
	name = *argv;
	if (name)
		argv = parse_options(&repro_subcommand, groups, argv);
	if (*argv)
		die("unexpected argument '%s'; name one case, or run them all with --all", *argv);
	if (request.list + request.all + (name != NULL) > 1)
		die("--list, --all and a case's name exclude each other; give one of them");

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
