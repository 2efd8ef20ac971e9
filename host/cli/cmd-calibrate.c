// SPDX-License-Identifier: MIT
#include "calibrate/calibrate.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/print.h"

struct calibrate_job {
	struct output output;
	double seconds;
};

static void set_output(void *target, const char *value)
{
	((struct calibrate_job *)target)->output.path = value;
}

static void set_seconds(void *target, const char *value)
{
	char *end;
	double seconds = g_ascii_strtod(value, &end);

	if (*end || !(seconds > 0 && seconds <= MOST_CALIBRATION_SECONDS))
		die("bad --seconds '%s'; give a number above 0 and up to %d", value,
		    MOST_CALIBRATION_SECONDS);
	((struct calibrate_job *)target)->seconds = seconds;
}

static void save(struct output *output, const char *text)
{
	GError *error = NULL;
	FILE *file = output_open(output, &error);

	if (!file)
		die_of(error);
	fputs(text, file);
	output_commit(output);
}

static int calibrate_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "output", "FILE", set_output, "where the core file goes (stdout)", 'o' },
		{ "seconds", "N", set_seconds,
		  "how long to measure (" G_STRINGIFY(
			  USUAL_CALIBRATION_SECONDS) ", or less for a few keys)",
		  0 },
		{ 0 },
	};
	static struct calibrate_job job = { .output.keeps_old = true };
	const struct option_group groups[] = { { "Options", options, &job, NULL }, { 0 } };
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) keys = NULL;
	g_autofree char *text = NULL;
	GError *error = NULL;

	while (*(argv = parse_options(self, groups, argv)))
		g_strv_builder_add(builder, *argv);
	keys = g_strv_builder_end(builder);
	if (job.output.path)
		output_prepare(&job.output, "-o", "core file");

	text = calibrate((const char *const *)keys, job.seconds,
			 output_would_replace(&job.output) ? job.output.path : NULL, &error);
	if (!text)
		die_of(error);
	if (job.output.path)
		save(&job.output, text);
	else
		fputs(text, stdout);
	return 0;
}

const struct subcommand calibrate_subcommand = {
	.name = "calibrate",
	.usage = "[OPTION]... [KEY]...",
	.summary = "Measure this machine's core, or some of its settings, and write a core file",
	.main = calibrate_main,
};
