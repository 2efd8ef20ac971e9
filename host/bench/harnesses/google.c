// SPDX-License-Identifier: MIT
/* Google Benchmark. */
#include "bench/harness.h"

static void set_up_listing(struct trial *trial)
{
	trial_append_words(trial, WORDS("--benchmark_list_tests=true"));
}

/* Whatever else the program prints is no case, as running it will show. */
static void read_listing(const struct trial *trial, GPtrArray *names)
{
	add_matches(names, "^(.+)$", trial->out);
}

/* In a form that both POSIX and ECMAScript take. */
static char *filter_for(const char *name)
{
	GString *filter = g_string_new("--benchmark_filter=^");

	for (; *name; name++) {
		if (strchr(".[{}()*+?$|", *name))
			g_string_append_printf(filter, "[%c]", *name);
		else
			g_string_append_printf(filter, "%s%c", strchr("^\\", *name) ? "\\" : "",
					       *name);
	}
	return g_string_free(g_string_append_c(filter, '$'), FALSE);
}

/* Of two flags, the later counts. */
static void set_up_case(struct trial *trial, bool by_cpu_time G_GNUC_UNUSED)
{
	g_autofree char *filter = filter_for(trial->case_name);

	strings_add(trial->target.config.env, "BENCHMARK_MIN_TIME=0.01");
	trial_append_words(trial, WORDS("--benchmark_out=" HARNESS_RESULTS));
	trial_append_words(trial,
			   WORDS(filter, "--benchmark_out_format=json", "--benchmark_repetitions=1",
				 "--benchmark_report_aggregates_only=false"));
	trial->target.config.results = HARNESS_RESULTS;
}

static double ns_in(const char *unit)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double ns = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++, ns *= 1000)
		if (!g_strcmp0(unit, units[i]))
			return ns;
	return 0;
}

static bool is_set(const json_object *run, const char *flag)
{
	return json_object_get_boolean(json_member(run, flag));
}

/* Whether a listed line is the program's own text, whose numbers may vary from run to run. */
static bool is_printed_anyway(const struct trial *trial)
{
	g_autoptr(GRegex) number = g_regex_new("[0-9.]+", G_REGEX_RAW, 0, NULL);
	g_autofree char *line =
		g_regex_replace_literal(number, trial->case_name, -1, 0, "0", 0, NULL);
	g_autofree char *text =
		g_regex_replace_literal(number, trial->out->str, -1, 0, "0", 0, NULL);

	return line && text && strstr(text, line);
}

static bool read_cost(const struct trial *trial, bool by_cpu_time, struct cost *cost,
		      GError **error)
{
	g_autoptr(json_object) results = json_tokener_parse(trial->results->str);
	const json_object *runs = json_member(results, "benchmarks");
	size_t counted = 0;

	for (size_t i = 0; i < json_length(runs); i++) {
		const json_object *run = json_object_array_get_idx(runs, i);
		const json_object *time = json_member(run, by_cpu_time ? "cpu_time" : "real_time");

		if (is_set(run, "error_occurred"))
			return fail_with(error, "%s",
					 json_text(run, "error_message") ?: "it has failed");
		/* A case that has its own repetitions may report only their mean. */
		if (is_set(run, "skipped") ||
		    g_strcmp0(json_text(run, "aggregate_name") ?: "mean", "mean"))
			continue;
		cost->ns += json_object_get_double(time) * ns_in(json_text(run, "time_unit"));
		cost->iterations += (double)json_count(run, "iterations");
		counted++;
	}
	cost->ns /= (double)MAX(counted, 1);
	if (!json_length(runs) && strstr(trial->err->str, "Failed to match"))
		return is_printed_anyway(trial) ||
		       fail_with(
			       error,
			       "there is no such case; if the program's own output has run into the name, end that with a newline");
	return results ||
	       fail_with(error, "it wrote no results; have main() call benchmark::Initialize()");
}

const struct harness google_harness = {
	.name = "google",
	.title = "Google Benchmark",
	.marks = WORDS("libbenchmark.so", "libbenchmark_main.so", "benchmark_list_tests"),
	.set_up_listing = set_up_listing,
	.set_up_case = set_up_case,
	.read_listing = read_listing,
	.read_cost = read_cost,
	.timed = { "benchmark::State::StartKeepRunning", .goes_into_caller = true },
	.has_cpu_time = true,
};
