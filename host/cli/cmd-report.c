// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "cli/claims.h"
#include "cli/output.h"
#include "cli/print.h"
#include "cli/report-rows.h"
#include "profile/views/callgrind.h"
#include "profile/views/flamegraph.h"
#include "profile/views/page.h"
#include "profile/views/pprof.h"

enum export_kind {
	FLAME_GRAPH,
	PAGE,
	CALLGRIND,
	PPROF,
	EXPORTS
};

static struct report {
	const char *path;
	struct profile_options options;
	struct grouping grouping;
	bool is_sorted, folded;
	const char *relatives[CALLEES + 1]; /* the function, for each that is wanted */
	struct output exports[EXPORTS];

	struct calls *calls;
} report = { .path = "perf.data", .grouping = { BY_FUNCTION } };

static void set_input(void *target G_GNUC_UNUSED, const char *value)
{
	report.path = value;
}

static enum key key_named(const char *name)
{
	/* The later ones are perf's. */
	static const char *const names[KEYS][4] = {
		[KEY_PROCESS] = { "process", "pid" },
		[KEY_THREAD] = { "thread", "tid", "comm" },
		[KEY_OBJECT] = { "object", "dso" },
		[KEY_FUNCTION] = { "function", "symbol", "sym" },
		[KEY_LINE] = { "line", "srcline" },
	};
	g_autofree char *lower = g_strstrip(g_ascii_strdown(name, -1));

	for (enum key key = 0; key < KEYS; key++)
		if (g_strv_contains(names[key], lower))
			return key;
	die("cannot sort by '%s'; choose among process, thread, object, function and line", name);
}

static void set_keys(void *target G_GNUC_UNUSED, const char *value)
{
	g_auto(GStrv) names = g_strsplit(*value ? value : ",", ",", -1);
	unsigned int seen = 0;

	report.is_sorted = true;
	report.grouping.key_count = 0;
	for (char **name = names; *name; name++) {
		enum key key = key_named(*name);

		if (!(seen & 1u << key))
			report.grouping.keys[report.grouping.key_count++] = key;
		seen |= 1u << key;
	}
}

static void set_by_total(void *target G_GNUC_UNUSED, const char *value G_GNUC_UNUSED)
{
	report.is_sorted = report.grouping.by_total = true;
}

static void set_callers(void *target G_GNUC_UNUSED, const char *value)
{
	report.relatives[CALLERS] = value;
}

static void set_callees(void *target G_GNUC_UNUSED, const char *value)
{
	report.relatives[CALLEES] = value;
}

static void set_folded(void *target G_GNUC_UNUSED, const char *value G_GNUC_UNUSED)
{
	report.folded = true;
}

static void set_flamegraph(void *target G_GNUC_UNUSED, const char *value)
{
	report.exports[FLAME_GRAPH].path = value;
}

static void set_page(void *target G_GNUC_UNUSED, const char *value)
{
	report.exports[PAGE].path = value;
}

static void set_callgrind(void *target G_GNUC_UNUSED, const char *value)
{
	report.exports[CALLGRIND].path = value;
}

static void set_pprof(void *target G_GNUC_UNUSED, const char *value)
{
	report.exports[PPROF].path = value;
}

static void write_paths(FILE *out, bool as_picture)
{
	unsigned int event = report.grouping.event;
	g_autofree char *title = calls_title(report.calls, event);
	struct flame *flame = flame_new(false);

	flame_add(flame, report.calls, event, FLAME_NEW);
	if (as_picture)
		write_flamegraph(flame, title, report.calls->info->events[event].name, out);
	else
		write_folded(flame, out);
	flame_free(flame);
}

static void export_flame_graph(FILE *out)
{
	write_paths(out, true);
}

static void export_page(FILE *out)
{
	struct annotator *annotator = annotator_new(report.calls, report.grouping.event,
						    report.options.trusts_newer_source);

	write_page(annotator, out);
	annotator_free(annotator);
}

static void export_callgrind(FILE *out)
{
	write_callgrind(report.calls, out);
}

static void export_pprof(FILE *out)
{
	write_pprof(report.calls, report.grouping.event, out);
}

static const struct {
	const char *option, *role;
	void (*write)(FILE *out);
} export_kinds[EXPORTS] = {
	[FLAME_GRAPH] = { "--flamegraph", "flame graph", export_flame_graph },
	[PAGE] = { "--html", "page", export_page },
	[CALLGRIND] = { "--callgrind", "export", export_callgrind },
	[PPROF] = { "--pprof", "export", export_pprof },
};

/* Returns whether there are any. */
static bool prepare_exports(void)
{
	bool any = false;

	for (int kind = 0; kind < EXPORTS; kind++) {
		if (report.exports[kind].path)
			output_prepare(&report.exports[kind], export_kinds[kind].option,
				       export_kinds[kind].role);
		any |= report.exports[kind].path != NULL;
	}
	return any;
}

static void save_exports(void)
{
	for (int kind = 0; kind < EXPORTS; kind++) {
		if (!report.exports[kind].path)
			continue;
		export_kinds[kind].write(output_file(&report.exports[kind]));
		output_commit(&report.exports[kind]);
	}
}

static void print_grouped(struct grouping grouping)
{
	struct ranking *ranking = ranking_new(report.calls, grouping);

	print_ranking(&report.options, ranking);
	ranking_free(ranking);
}

static void print_relatives(const struct ranking *functions, const struct row *row,
			    enum relation relation)
{
	const struct function *function = row->spot->function;
	struct grouping grouping = report.grouping;
	g_autofree char *rest = g_strdup_printf(
		" in %s (%.2f%% itself, %.2f%% in all)", object_label(function->object),
		ranking_percent(functions, row->self), ranking_percent(functions, row->total));
	g_autofree char *name = profile_fit_name(&report.options, function->name,
						 strlen("Callers of ") + strlen(rest));

	if (!is_for_programs(&report.options.format))
		printf("\n%s of %s%s\n", relation == CALLERS ? "Callers" : "Callees", name, rest);
	grouping.relation = relation;
	grouping.function = function;
	grouping.by_total = true;
	print_grouped(grouping);
}

static void print_rows(void)
{
	g_autofree char *title = calls_title(report.calls, report.grouping.event);
	bool of_relatives = report.relatives[CALLERS] || report.relatives[CALLEES];
	struct ranking *functions = NULL;
	GPtrArray *rows[CALLEES + 1] = { NULL };

	if (of_relatives && !report.calls->info->has_chains)
		die("'%s' has no call chains; record it with -g", report.path);
	if (of_relatives)
		functions = ranking_new(report.calls,
					(struct grouping){ report.grouping.event, BY_FUNCTION });
	for (enum relation relation = CALLERS; relation <= CALLEES; relation++)
		if (report.relatives[relation])
			rows[relation] = profile_functions(functions, report.relatives[relation]);
	if (!is_for_programs(&report.options.format))
		printf("%s\n%s", title, of_relatives ? "" : "\n");
	if (!of_relatives)
		print_grouped(report.grouping);
	for (enum relation relation = CALLERS; relation <= CALLEES; relation++)
		for (guint i = 0; rows[relation] && i < rows[relation]->len; i++)
			print_relatives(functions, rows[relation]->pdata[i], relation);
}

static void check_choice(bool exports)
{
	bool for_programs = is_for_programs(&report.options.format);
	bool of_rows = for_programs || report.is_sorted || report.relatives[CALLERS] ||
		       report.relatives[CALLEES];

	if (report.folded + exports + of_rows > 1)
		die("choose one of --folded, files such as --flamegraph, and a table with --sort, --callers, -x or --json");
	if (for_programs && report.relatives[CALLERS] && report.relatives[CALLEES])
		die("with -x or --json, choose one of --callers and --callees");
}

static int report_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "input", "FILE", set_input, "the profile (perf.data)", 'i' },
		{ "sort", "KEYS", set_keys,
		  "a row for each process, thread, object, function, line (object,function)", 's' },
		{ "total", NULL, set_by_total, "order the rows by their weight with their callees",
		  0 },
		{ "callers", "FUNCTION", set_callers, "show who calls it", 0 },
		{ "callees", "FUNCTION", set_callees, "show what it calls", 0 },
		{ "folded", NULL, set_folded, "print a line for each call path", 0 },
		{ "flamegraph", "OUT.svg", set_flamegraph, "draw a flame graph", 0 },
		{ "html", "OUT.html", set_page, "write a page with that, the table and the source",
		  0 },
		{ "callgrind", "OUT", set_callgrind, "write a file for KCachegrind", 0 },
		{ "pprof", "OUT", set_pprof, "write a file for pprof", 0 },
		{ 0 },
	};
	g_autoptr(GPtrArray) words =
		profile_parse(&report.options, self,
			      (struct option_group){ "Options", options, NULL, NULL }, argv);
	bool exports;

	if (words->len)
		die("unexpected argument '%s'; name the profile with -i", (char *)words->pdata[0]);
	claim_input("profile", report.path);
	exports = prepare_exports();
	check_choice(exports);
	report.calls = profile_read(&report.options, report.path, &report.grouping.event);
	profile_check_filter(report.calls, report.grouping.event, report.path);
	if (report.calls->info->lost &&
	    (report.folded || exports || is_for_programs(&report.options.format)))
		complain("%" PRIu64 " samples were lost from this profile",
			 report.calls->info->lost);
	if (exports)
		save_exports();
	else if (report.folded)
		write_paths(stdout, false);
	else
		print_rows();
	return 0;
}

const struct subcommand report_subcommand = {
	.name = "report",
	.usage = "[-i FILE] [OPTION]...",
	.summary = "Show a profile: as a table, a flame graph, a page, or for other tools",
	.main = report_main,
};
