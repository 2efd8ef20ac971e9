// SPDX-License-Identifier: MIT
/* pytest-benchmark, with the help of a plugin of ours. */
#include "base/embed.h"
#include "bench/harness.h"
#include "vm/job.h"

#define PLUGIN "vpmu_bench"

extern const char pytest_plugin[];
EMBED(pytest_plugin, "host/bench/harnesses/" PLUGIN ".py");

/* The place of pytest's first argument, or 0. */
static guint first_argument(char *const *command)
{
	if (is_program(*command, "pytest") || is_program(*command, "pytest-3*") ||
	    is_program(*command, "py.test*"))
		return 1;
	for (guint i = 1; is_program(*command, "python*") && command[i]; i++)
		if (g_str_equal(command[i], "-mpytest") ||
		    (g_str_equal(command[i], "pytest") && g_str_equal(command[i - 1], "-m")))
			return i + 1;
	return 0;
}

static bool owns(char *const *command)
{
	return first_argument(command);
}

static bool install(const char *scratch, GError **error)
{
	g_autofree char *path = g_build_filename(scratch, PLUGIN ".py", NULL);

	return g_file_set_contents(path, pytest_plugin, -1, error);
}

static void set_up_any(struct trial *trial, const char *const *options)
{
	struct vm_config *config = &trial->target.config;
	g_auto(GStrv) env = job_environment(config);
	const char *others = g_environ_getenv(env, "PYTHONPATH");
	char **command = trial->target.command;

	trial_insert_words(trial, first_argument(command) ?: g_strv_length(command), options);
	trial_append_words(trial, WORDS("-p", PLUGIN));
	strings_add(config->env, "PYTHONPATH=%s%s" NEUTRAL_HARNESS, others ?: "",
		    others ? ":" : "");
	strings_add(config->env, "VPMU_RESULTS=" HARNESS_RESULTS);
	config->results = HARNESS_RESULTS;
}

static void set_up_listing(struct trial *trial)
{
	set_up_any(trial, WORDS("--collect-only"));
}

static void read_listing(const struct trial *trial, GPtrArray *names)
{
	add_matches(names, "^(.+)$", trial->results);
}

static void set_up_case(struct trial *trial, bool by_cpu_time)
{
	strings_add(trial->target.config.env, "VPMU_CASE=%s", trial->case_name);
	set_up_any(trial,
		   WORDS("--benchmark-enable", "--benchmark-only", "--benchmark-min-time=0.002",
			 "--benchmark-max-time=0.01", "--benchmark-min-rounds=2",
			 by_cpu_time ? "--benchmark-timer=time.process_time" : NULL));
}

static bool read_cost(const struct trial *trial, bool by_cpu_time G_GNUC_UNUSED, struct cost *cost,
		      GError **error G_GNUC_UNUSED)
{
	char *iterations;

	cost->ns = 1e9 * g_ascii_strtod(trial->results->str, &iterations);
	cost->iterations = g_ascii_strtod(iterations, NULL);
	return true;
}

const struct harness pytest_harness = {
	.name = "pytest",
	.title = "pytest-benchmark",
	.owns = owns,
	.install = install,
	.set_up_listing = set_up_listing,
	.set_up_case = set_up_case,
	.read_listing = read_listing,
	.read_cost = read_cost,
	/* pytest takes billions of instructions to start. */
	.timed = { "ffi_call", .starts_cold = true },
	.has_cpu_time = true,
};
