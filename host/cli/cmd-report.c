// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <json.h>
#include "base/paths.h"
#include "cli/claims.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/print.h"
#include "profile/flamegraph.h"
#include "profile/perf-file.h"
#include "profile/ranking.h"

struct report {
	const char *path;
	bool folded, json;
	const char *separator;
	struct output flamegraph;

	struct profile_info info;
	struct calls *calls;
};

static struct report *report_of(void *target)
{
	return target;
}

static void set_input(void *target, const char *value)
{
	report_of(target)->path = value;
}

static void set_folded(void *target, const char *value G_GNUC_UNUSED)
{
	report_of(target)->folded = true;
}

static void set_flamegraph(void *target, const char *value)
{
	report_of(target)->flamegraph.path = value;
}

static void set_separator(void *target, const char *value)
{
	report_of(target)->separator = parse_separator(value);
}

static void set_json(void *target, const char *value G_GNUC_UNUSED)
{
	report_of(target)->json = true;
}

static void print_fields(const struct report *report, const struct function *function)
{
	const char *separator = report->separator;
	g_autoptr(GString) line = g_string_new(NULL);

	g_string_printf(line, "%" PRIu64 "%s%" PRIu64 "%s%" PRIu64 "%s", function->self, separator,
			function->total, separator, function->samples, separator);
	csv_append(line, separator, function_object(function));
	g_string_append(line, separator);
	csv_append(line, separator, function->name);
	puts(line->str);
}

static void print_json(const struct function *function)
{
	json_object *object = json_object_new_object();

	json_object_object_add(object, "self", json_object_new_uint64(function->self));
	json_object_object_add(object, "total", json_object_new_uint64(function->total));
	json_object_object_add(object, "samples", json_object_new_uint64(function->samples));
	json_object_object_add(object, "object", json_object_new_string(function_object(function)));
	json_object_object_add(object, "symbol", json_object_new_string(function->name));
	puts(json_object_to_json_string(object));
	json_object_put(object);
}

static void print_row(const struct report *report, const struct function *function)
{
	g_autofree char *row = ranking_row(report->calls, function, report->info.has_chains);

	puts(row);
}

static void print_functions(const struct report *report)
{
	g_autoptr(GPtrArray) ranking = calls_ranking(report->calls);
	g_autofree char *title = ranking_title(report->calls, &report->info);

	if (!report->json && !report->separator) {
		printf("%s\n\n", title);
		print_row(report, NULL);
	}
	for (guint i = 0; i < ranking->len; i++) {
		if (report->json)
			print_json(ranking->pdata[i]);
		else if (report->separator)
			print_fields(report, ranking->pdata[i]);
		else
			print_row(report, ranking->pdata[i]);
	}
}

static void save_flamegraph(struct report *report)
{
	g_autofree char *title = ranking_title(report->calls, &report->info);
	GError *error = NULL;
	FILE *out = output_open(&report->flamegraph, &error);

	if (!out)
		die_of(error);
	write_flamegraph(report->calls, title, report->info.event, out);
	output_commit(&report->flamegraph);
}

static void read_profile(struct report *report)
{
	struct code *code = code_new();
	g_autoptr(GError) error = NULL;
	const char *problem = file_problem(report->path);
	FILE *file = problem ? NULL : fopen(report->path, "re");

	if (!file)
		die("cannot read '%s': %s; name a profile with -i, or make one with 'vpmu record'",
		    report->path, problem ? problem : g_strerror(errno));
	report->calls = calls_new(code, report->folded || report->flamegraph.path);
	if (!perf_read(file, code, &report->info,
		       &(struct profile_sink){ .sample = calls_add, .opaque = report->calls },
		       &error))
		die("cannot read '%s': %s", report->path, error->message);
	fclose(file);
}

static int report_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "input", "FILE", set_input, "the profile (perf.data)", 'i' },
		{ "folded", NULL, set_folded, "print a line for each call path", 0 },
		{ "flamegraph", "OUT.svg", set_flamegraph, "draw a flame graph", 0 },
		{ "field-separator", "SEP", set_separator,
		  "print fields: self, total, samples, object, symbol", 'x' },
		{ "json", NULL, set_json, "print a JSON object for each function", 'j' },
		{ 0 },
	};
	static struct report report = { .path = "perf.data" };
	const struct option_group groups[] = { { "Options", options, &report, NULL }, { 0 } };
	char **words = parse_options(self, groups, argv);

	if (*words)
		die("unexpected argument '%s'; name the profile with -i", *words);
	if (report.folded + report.json + !!report.separator + !!report.flamegraph.path > 1)
		die("choose one of --folded, --flamegraph, -x and --json");
	claim_input("profile", report.path);
	if (report.flamegraph.path)
		output_prepare(&report.flamegraph, "--flamegraph", "flame graph");
	read_profile(&report);
	if (report.info.lost && (report.folded || report.json || report.separator))
		complain("%" PRIu64 " samples were lost from this profile", report.info.lost);
	if (report.flamegraph.path)
		save_flamegraph(&report);
	else if (report.folded)
		write_folded(report.calls, stdout);
	else
		print_functions(&report);
	return 0;
}

const struct subcommand report_subcommand = {
	.name = "report",
	.usage = "[-i FILE] [--folded | --flamegraph OUT.svg | -x SEP | --json]",
	.summary = "Show a profile: as a table, folded stacks or a flame graph",
	.main = report_main,
};
