// SPDX-License-Identifier: MIT
/* Go's package testing. A command of `go test` is built on the host. */
#include "base/paths.h"
#include "bench/harness.h"

static const char *const test_values[] = { "bench", "benchtime", "count", "cpu",     "parallel",
					   "run",   "shuffle",	 "skip",  "timeout", NULL };
static const char *const test_switches[] = { "benchmem", "failfast", "short", "v", NULL };
static const char *const build_values[] = { "asmflags", "buildmode", "compiler", "gccgoflags",
					    "gcflags",	"ldflags",   "mod",	 "modfile",
					    "overlay",	"p",	     "pgo",	 "tags",
					    "toolexec", "vet",	     NULL };

/* The words of `go test`, by whom they are for. */
struct request {
	GPtrArray *build, *packages, *test;
	const GPtrArray *variables;
};

static bool owns(char *const *command)
{
	return is_program(command[0], "go") && !g_strcmp0(command[1], "test");
}

/* Returns how many words it has taken. */
static int sort_flag(struct request *request, char *const *word)
{
	const char *flag = *word + strspn(*word, "-");
	g_autofree char *name = NULL;
	bool for_test, takes_next;

	flag += g_str_has_prefix(flag, "test.") ? strlen("test.") : 0;
	name = g_strndup(flag, strcspn(flag, "="));
	for_test = g_strv_contains(test_values, name) || g_strv_contains(test_switches, name);
	takes_next = word[1] && !strchr(flag, '=') &&
		     (g_strv_contains(test_values, name) || g_strv_contains(build_values, name));
	strings_add(for_test ? request->test : request->build, "-%s%s%s%s", for_test ? "test." : "",
		    flag, takes_next ? "=" : "", takes_next ? word[1] : "");
	return 1 + takes_next;
}

static void sort_words(struct request *request, char *const *word)
{
	while (*word && !g_str_equal(*word, "-args")) {
		if (**word == '-')
			word += sort_flag(request, word);
		else
			strings_add(request->packages, "%s", *word++);
	}
	if (*word)
		add_words(request->test, (const char *const *)word + 1);
}

static char *run_go(const char *go, const struct request *request, const char *const *own,
		    const GPtrArray *packages, const char *directory, GError **error)
{
	g_autoptr(GPtrArray) words = strings_new();

	add_words(words, WORDS(go));
	add_words(words, own);
	/* `go list` takes all of the build's flags but this one. */
	for (char **flag = (char **)request->build->pdata; flag && *flag; flag++)
		if (!packages || !g_str_has_prefix(*flag, "-vet="))
			strings_add(words, "%s", *flag);
	add_words(words, packages ? (const char *const *)packages->pdata : NULL);
	return run_tool(words, request->variables, directory, error);
}

/* The program's path in the guest must not depend on what else is built. */
static bool build(const char *go, const struct request *request, const char *package,
		  const char *directory, const char *scratch, GPtrArray *programs, GError **error)
{
	g_autofree char *real = realpath(package, NULL), *path = NULL, *output = NULL;
	const char *below =
		real && path_is_within(real, directory) ? real + strlen(directory) : NULL;
	g_autofree char *prefix = below ? g_strdup(below + !!*below) : g_path_get_basename(package);
	g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_MD5, prefix, -1);
	g_autoptr(GPtrArray) words = strings_new();

	path = g_strdup_printf("%s/%s.test", scratch, name);
	output = run_go(go, request, WORDS("test", "-c", "-o", path), NULL, package, error);
	strings_add(words, NEUTRAL_HARNESS "/%s.test", name);
	add_words(words, (const char *const *)request->test->pdata);
	add_program(programs, *prefix ? g_steal_pointer(&prefix) : NULL, real ?: package, words);
	return output;
}

static bool prepare(char *const *command, const GPtrArray *variables, const char *directory,
		    const char *scratch, GPtrArray *programs, GError **error)
{
	g_autoptr(GPtrArray) for_build = strings_new(), packages = strings_new(),
			     for_test = strings_new();
	struct request request = { for_build, packages, for_test, variables };
	g_autofree char *listed = NULL;
	g_auto(GStrv) lines = NULL;

	sort_words(&request, command + 2);
	listed = run_go(*command, &request,
			WORDS("list", "-f", "{{if or .TestGoFiles .XTestGoFiles}}{{.Dir}}{{end}}"),
			packages, directory, error);
	lines = g_strsplit(listed ?: "", "\n", -1);
	for (char **line = lines; *line; line++)
		if (**line &&
		    !build(*command, &request, *line, directory, scratch, programs, error))
			return false;
	return listed;
}

/* Of two flags the later counts, and none counts after a word that is not one. */
static void add_flags(struct trial *trial, const char *const *first, const char *const *last)
{
	char **command = trial->target.command;
	guint end = 1;

	while (command[end] && (*command[end] == '-' ||
				(*command[end - 1] == '-' && !strchr(command[end - 1], '='))))
		end++;
	trial_insert_words(trial, end,
			   WORDS("-test.run=^$", "-test.count=1", "-test.cpu=1", "-test.v=false"));
	trial_insert_words(trial, end, last);
	trial_insert_words(trial, 1, first);
}

/* Only running a benchmark shows those that it has within it. */
static void set_up_listing(struct trial *trial)
{
	add_flags(trial, WORDS("-test.bench=."), WORDS("-test.benchtime=1x"));
}

static void read_listing(const struct trial *trial, GPtrArray *names)
{
	add_matches(names, "(Benchmark\\S*) *\\t", trial->out);
}

static void set_up_case(struct trial *trial, bool by_cpu_time G_GNUC_UNUSED)
{
	g_autofree char *escaped = g_regex_escape_string(trial->case_name, -1);
	g_autoptr(GString) filter = g_string_new(escaped);

	g_string_replace(filter, "/", "$/^", 0);
	g_string_append_c(g_string_prepend(filter, "-test.bench=^"), '$');
	add_flags(trial, WORDS("-test.benchtime=10ms"), WORDS(filter->str));
}

static bool read_cost(const struct trial *trial, bool by_cpu_time G_GNUC_UNUSED, struct cost *cost,
		      GError **error)
{
	g_autoptr(GPtrArray) results = strings_new();
	g_autofree char *name = g_regex_escape_string(trial->case_name, -1);
	/* The filter for "a" also runs "a/b". A case may print between its name and its result. */
	g_autofree char *pattern = g_strconcat(name, " *\\t(?s:.*?)(\\d+\\t *[0-9.]+) ns/op", NULL);
	char *time;

	add_matches(results, pattern, trial->out);
	if (!results->len)
		return fail_with(error, "it reported no ns/op");
	cost->iterations = g_ascii_strtod(results->pdata[0], &time);
	cost->ns = g_ascii_strtod(time, NULL);
	return true;
}

const struct harness go_harness = {
	.name = "go",
	.title = "Go's package testing",
	.marks = WORDS("testing.(*B).runN"),
	.owns = owns,
	.prepare = prepare,
	.set_up_listing = set_up_listing,
	.set_up_case = set_up_case,
	.read_listing = read_listing,
	.read_cost = read_cost,
	.timed.function = "testing.(*B).runN",
};
