// SPDX-License-Identifier: MIT
#include <unistd.h>
#include "bench/exports.h"
#include "bench/gate.h"
#include "bench/harness.h"
#include "bench/report.h"
#include "bench/setup.h"
#include "bench/suite.h"
#include "cli/baseline-options.h"
#include "cli/claims.h"
#include "cli/print.h"
#include "cli/target-options.h"
#include "cli/vm-options.h"

#define MOST_JOBS 1024
#define MOST_SHARDS 10000

enum {
	MARKDOWN,
	JSON,
	BENCHER,
	GITHUB,
	FORMATS
};

static struct format {
	const char *option;
	char *(*write)(const GPtrArray *benchmarks);
	struct output output;
} formats[FORMATS] = {
	[MARKDOWN] = { .option = "--markdown", .write = report_markdown },
	[JSON] = { .option = "--json", .write = export_json },
	[BENCHER] = { .option = "--bencher", .write = export_bencher },
	[GITHUB] = { .option = "--github", .write = export_github },
};

static struct bench {
	struct target target;
	struct gate gate;
	struct baseline_options baseline;
	const char *harness;
	unsigned int jobs;
	bool uses_stdout; /* for one of the formats */
} bench;

static void set_format(int format, const char *path)
{
	bool is_stdout = g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");

	if (is_stdout && bench.uses_stdout)
		die("only one format can go to stdout; give %s a file", formats[format].option);
	bench.uses_stdout |= is_stdout;
	formats[format].output.path = is_stdout ? "/dev/stdout" : path;
}

static void set_markdown(void *target G_GNUC_UNUSED, const char *value)
{
	set_format(MARKDOWN, value);
}

static void set_json(void *target G_GNUC_UNUSED, const char *value)
{
	set_format(JSON, value);
}

static void set_bencher(void *target G_GNUC_UNUSED, const char *value)
{
	set_format(BENCHER, value);
}

static void set_github(void *target G_GNUC_UNUSED, const char *value)
{
	set_format(GITHUB, value);
}

static void add_filter(void *target G_GNUC_UNUSED, const char *value)
{
	g_ptr_array_add(bench.gate.selection.patterns, plain_text(value, ""));
}

static void set_shard(void *target G_GNUC_UNUSED, const char *value)
{
	g_auto(GStrv) parts = g_strsplit(value, "/", -1);
	struct selection *selection = &bench.gate.selection;

	if (g_strv_length(parts) != 2)
		die("bad --shard '%s'; write it as 2/5, for the second of five jobs", value);
	selection->shards = parse_number("--shard", parts[1], 1, MOST_SHARDS);
	selection->shard = parse_number("--shard", parts[0], 1, selection->shards);
}

static void set_jobs(void *target G_GNUC_UNUSED, const char *value)
{
	bench.jobs = parse_number("--jobs", value, 1, MOST_JOBS);
}

static void set_harness(void *target G_GNUC_UNUSED, const char *value)
{
	GError *error = NULL;

	if (!check_harness_name(value, &error))
		die_of(error);
	bench.harness = value;
}

/* Options may come before the suite's name, or after it. Returns the command, or NULL. */
static char **parse(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "filter", "PATTERN", add_filter,
		  "only the benchmarks of that name, where * is any text", 0 },
		{ "shard", "K/N", set_shard, "only those of the Kth of N jobs", 0 },
		{ "jobs", "N", set_jobs, "guests to run at once (one for each CPU)", 'j' },
		{ "harness", "NAME", set_harness,
		  "a command's: google, go, criterion, pytest or none", 0 },
		{ 0 },
	};
	static const struct cli_option outputs[] = {
		{ "markdown", "FILE", set_markdown, "for a pull request", 0 },
		{ "json", "FILE", set_json, "with all that the table has", 0 },
		{ "bencher", "FILE", set_bencher, "for Bencher", 0 },
		{ "github", "FILE", set_github, "for github-action-benchmark", 0 },
		{ 0 },
	};
	const struct option_group groups[] = {
		{ "Options", options, NULL, NULL },
		{ "Baselines", baseline_options, &bench.baseline, NULL },
		{ "Besides the table, where - is stdout", outputs, NULL, NULL },
		{ "Events", event_options, &bench.target, NULL },
		{ "A part of a command", scope_options, &bench.target, NULL },
		{ "VM options", vm_options, &bench.target.config, NULL },
		{ "Guest options", linux_options, &bench.target.config, NULL },
		{ 0 },
	};
	char **words = parse_options(self, groups, argv);

	if (*words && !g_str_equal(words[-1], "--")) {
		bench.gate.suite = *words;
		words = parse_options(self, groups, words);
	}
	if (*words && bench.gate.suite)
		die("give one suite, or '--' and then a command");
	if (!*words && !bench.gate.suite)
		bench.gate.suite = DEFAULT_SUITE;
	return *words ? words : NULL;
}

static void take_command(char **command)
{
	const struct scope *scope = &bench.target.scope;
	struct recipe *recipe = g_new(struct recipe, 1);

	*recipe = recipe_default();
	recipe->directory = realpath(".", NULL);
	bench.target.command = recipe->command = command;
	check_scope(&bench.target);
	if (bench.harness && harness_named(bench.harness) && scope_is_set(scope))
		die("a harness's cases are measured as it times them; leave out --function and --regions");
	if (!recipe->directory)
		die("cannot read the working directory; change to another");
	recipe->function = scope->function;
	recipe->of_regions = scope->of_regions;
	recipe->harness = bench.harness;
	claim_input("guest's input", "/dev/stdin");
	recipe->input = keep_input(&bench.target.config);
	bench.gate.top = recipe->directory;
	bench.gate.recipes = g_ptr_array_new();
	g_ptr_array_add(bench.gate.recipes, recipe);
}

static void take_suite(void)
{
	GError *error = NULL;
	char *top;

	if (bench.harness || scope_is_set(&bench.target.scope))
		die("--harness, --function and --regions are for '-- COMMAND'; a suite has keys for them");
	claim_input("suite", bench.gate.suite);
	bench.gate.recipes = suite_read(bench.gate.suite, &top, &error);
	if (!bench.gate.recipes)
		die_of(error);
	bench.gate.top = top;
}

static void claim_recipe(const struct recipe *recipe)
{
	g_autofree char *program = g_canonicalize_filename(*recipe->command, recipe->directory);

	claim_input("program", program);
	claim_input("input", recipe->input);
}

/* One of `vpmu stat --regions` has named entries too. */
static bool is_of_suite(const struct baseline *baseline)
{
	const json_object *entries = baseline_named_entries(baseline);
	const json_object *first = json_first_member(entries).val;

	return entries && (!first || setup_is_of_suite(json_member(first, "setup")));
}

/* A part of a suite replaces only its own benchmarks. */
static const struct baseline *baseline_to_keep(void)
{
	static struct baseline older;
	const char *path = bench.baseline.saved.path;
	GError *error = NULL;

	if (!path || !selection_is_partial(&bench.gate.selection) ||
	    !g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;
	if (!baseline_read(&older, path, &error))
		die_of(error);
	if (!is_of_suite(&older))
		die("the baseline '%s' is not a suite's; give --save-baseline another file", path);
	return &older;
}

static void prepare(char **command)
{
	struct vm_config *config = &bench.target.config;
	struct gate *gate = &bench.gate;
	GError *error = NULL;

	config->deterministic = config->icount = true;
	if (!vm_config_check(config, &error))
		die_of(error);
	if (config->control_socket)
		die("several guests run at once; leave out --monitor");
	if (command)
		take_command(command);
	else
		take_suite();
	claim_guest(config, NULL, NULL);
	for (guint i = 0; i < gate->recipes->len; i++)
		claim_recipe(gate->recipes->pdata[i]);
	baseline_options_open(&bench.baseline, config);
	if (bench.baseline.path && !is_of_suite(&bench.baseline.stored))
		die("the baseline '%s' is one of 'vpmu stat'; use that, or make one with --save-baseline",
		    bench.baseline.path);
	for (struct format *format = formats; format < formats + FORMATS; format++)
		if (format->output.path)
			output_prepare(&format->output, format->option, "report");
	baseline_to_keep();
	gate->options = &bench.target;
	gate->pool = pool_for(config, bench.jobs);
	gate->allowed_ppm = bench.baseline.allowed_ppm;
	gate->baseline = bench.baseline.path ? &bench.baseline.stored : NULL;
	gate->is_saving = bench.baseline.saved.path;
}

static void report(const GPtrArray *benchmarks)
{
	g_autofree char *table = report_table(benchmarks, terminal_width());

	fputs(table, bench.uses_stdout ? stderr : stdout);
	fflush(stdout);
	for (struct format *format = formats; format < formats + FORMATS; format++) {
		g_autofree char *text = format->output.path ? format->write(benchmarks) : NULL;

		if (!text)
			continue;
		fputs(text, output_file(&format->output));
		output_commit(&format->output);
	}
}

/* That of the first benchmark that is in the worst state. */
static int status_of(const GPtrArray *benchmarks)
{
	const struct benchmark *worst = NULL;
	bool has_compared = false, has_new = false, has_missing = false;

	for (guint i = 0; i < benchmarks->len; i++) {
		const struct benchmark *benchmark = benchmarks->pdata[i];

		worst = worst && worst->state >= benchmark->state ? worst : benchmark;
		has_compared |= benchmark->stored != NULL;
		has_new |= benchmark->state == BENCHMARK_NEW;
		has_missing |= benchmark->state == BENCHMARK_MISSING;
	}
	if (worst && worst->state >= BENCHMARK_REGRESSED)
		return worst->state == BENCHMARK_REGRESSED ? STATUS_REGRESSED : worst->status;
	if (!worst && !bench.gate.selection.shards)
		die("no benchmark was measured; check the filter, and whether the cases are skipped");
	/* By chance, a shard may have only what was just added, or just removed. */
	if (bench.gate.baseline && !has_compared &&
	    (!bench.gate.selection.shards || (has_new && has_missing)))
		die("nothing was compared, as the baseline '%s' has no benchmark that ran; check any filter, or save it again",
		    bench.baseline.path);
	return 0;
}

static int bench_main(const struct subcommand *self, char **argv)
{
	struct baseline baseline = baseline_new();
	GError *error = NULL;
	int status;

	target_init(&bench.target);
	bench.gate.selection.patterns = strings_new();
	prepare(parse(self, argv));
	if (!gate_run(&bench.gate, &error))
		die_of(error);
	report(bench.gate.benchmarks);
	status = status_of(bench.gate.benchmarks);
	if (bench.gate.is_saving && status) {
		complain("not all could be measured, so nothing was saved");
	} else if (bench.gate.is_saving) {
		gate_store(&bench.gate, baseline_to_keep(), &baseline);
		baseline_options_save(&bench.baseline, &baseline);
	}
	baseline_clear(&baseline);
	return status;
}

const struct subcommand bench_subcommand = {
	.name = "bench",
	.usage = "[OPTION]... [SUITE | -- COMMAND [ARG]...]",
	.summary = "Measure benchmarks, hold them to a baseline, and name what has slowed",
	.main = bench_main,
};
