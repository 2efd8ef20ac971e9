// SPDX-License-Identifier: MIT
/* Rust's Criterion. A command of `cargo bench` is built on the host. */
#include "bench/harness.h"

static const char *const cargo_values[] = { "--bench",
					    "--bin",
					    "--example",
					    "--test",
					    "-p",
					    "--package",
					    "--exclude",
					    "-F",
					    "--features",
					    "--target",
					    "--target-dir",
					    "--profile",
					    "--manifest-path",
					    "--config",
					    "--color",
					    "-j",
					    "--jobs",
					    "-Z",
					    NULL };
static const char *const criterion_values[] = { "-c",
						"--color",
						"-s",
						"--save-baseline",
						"-b",
						"--baseline",
						"--sample-size",
						"--warm-up-time",
						"--measurement-time",
						"--nresamples",
						"--noise-threshold",
						"--confidence-level",
						"--significance-level",
						"--plotting-backend",
						"--output-format",
						NULL };

static bool owns(char *const *command)
{
	return is_program(command[0], "cargo") && command[1] &&
	       !g_strcmp0(command[1 + (*command[1] == '+')], "bench");
}

static bool is_filter(char *const *word, const char *const *takes_value)
{
	return **word != '-' && !g_strv_contains(takes_value, word[-1]);
}

/* Cargo also builds a package's library and programs as benchmarks, with Rust's own harness. */
static void add_artifact(GPtrArray *programs, const char *line, const GPtrArray *arguments)
{
	g_autoptr(json_object) artifact = json_tokener_parse(line);
	const char *path = json_text(artifact, "executable"),
		   *manifest = json_text(artifact, "manifest_path");
	g_autofree char *directory = manifest ? g_path_get_dirname(manifest) : NULL;
	g_autoptr(GPtrArray) words = strings_new();

	if (!path || !directory ||
	    !json_object_get_boolean(json_member(json_member(artifact, "profile"), "test")) ||
	    !harness_is_in(&criterion_harness, path))
		return;
	add_words(words, WORDS(path));
	add_words(words, (const char *const *)arguments->pdata);
	add_program(programs, NULL, directory, words);
}

static bool prepare(char *const *command, const GPtrArray *variables, const char *directory,
		    const char *scratch G_GNUC_UNUSED, GPtrArray *programs, GError **error)
{
	g_autoptr(GPtrArray) cargo = strings_new(), arguments = strings_new();
	char *const *first = command + 2 + (*command[1] == '+'), *const *word = command;
	g_autofree char *messages = NULL;
	g_auto(GStrv) lines = NULL;

	for (; *word && !g_str_equal(*word, "--"); word++)
		strings_add(word >= first && is_filter(word, cargo_values) ? arguments : cargo,
			    "%s", *word);
	if (*word)
		add_words(arguments, (const char *const *)word + 1);
	add_words(cargo, WORDS("--no-run", "--message-format=json-render-diagnostics"));
	messages = run_tool(cargo, variables, directory, error);
	lines = g_strsplit(messages ?: "", "\n", -1);
	for (char **line = lines; *line; line++)
		add_artifact(programs, *line, arguments);
	return messages;
}

/* It refuses a flag that is given twice. @value may be NULL. */
static void add_unless_given(struct trial *trial, const char *flag, const char *value)
{
	for (char **word = trial->target.command; *word; word++)
		if (g_str_has_prefix(*word, flag))
			return;
	trial_append_words(trial, WORDS(flag, value));
}

static void set_up_any(struct trial *trial)
{
	strings_add(trial->target.config.env, "CRITERION_HOME=" HARNESS_RESULTS);
	add_unless_given(trial, "--bench", NULL);
	add_unless_given(trial, "--noplot", NULL);
}

static void set_up_listing(struct trial *trial)
{
	set_up_any(trial);
	add_unless_given(trial, "--list", NULL);
}

static void read_listing(const struct trial *trial, GPtrArray *names)
{
	add_matches(names, "^(.+): bench(?:mark)?$", trial->out);
}

static void set_up_case(struct trial *trial, bool by_cpu_time G_GNUC_UNUSED)
{
	g_autofree char *escaped = g_regex_escape_string(trial->case_name, -1);
	GPtrArray *words = strings_new();

	for (char **word = trial->target.command; *word; word++)
		if (!words->len ||
		    !(is_filter(word, criterion_values) || g_str_equal(*word, "--exact")))
			strings_add(words, "%s", *word);
	strings_add(words, "^%s$", escaped);
	trial->target.command = (char **)g_ptr_array_free(words, FALSE);
	set_up_any(trial);
	add_unless_given(trial, "--warm-up-time", "1");
	add_unless_given(trial, "--measurement-time", "1");
	add_unless_given(trial, "--sample-size", "10");
	add_unless_given(trial, "--nresamples", "1001");
	trial->target.config.results = HARNESS_RESULTS "/{*,*/*,*/*/*}/new/sample.json";
}

static double sum_of(const json_object *numbers)
{
	double sum = 0;

	for (size_t i = 0; i < json_length(numbers); i++)
		sum += json_object_get_double(json_object_array_get_idx(numbers, i));
	return sum;
}

static bool read_cost(const struct trial *trial, bool by_cpu_time G_GNUC_UNUSED, struct cost *cost,
		      GError **error)
{
	g_autoptr(json_object) sample = json_tokener_parse(trial->results->str);

	cost->iterations = sum_of(json_member(sample, "iters"));
	cost->ns = sum_of(json_member(sample, "times")) / MAX(cost->iterations, 1);
	return cost->iterations > 0 || fail_with(error, "it saved no sample in $CRITERION_HOME");
}

const struct harness criterion_harness = {
	.name = "criterion",
	.title = "Criterion",
	.marks = WORDS("CRITERION_HOME"),
	.owns = owns,
	.prepare = prepare,
	.set_up_listing = set_up_listing,
	.set_up_case = set_up_case,
	.read_listing = read_listing,
	.read_cost = read_cost,
	.timed.function = "*criterion::routine::Routine<*>::warm_up",
	.clock_rate = 128,
};
