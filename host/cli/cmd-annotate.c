// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>
#include "cli/print.h"
#include "cli/report-rows.h"
#include "profile/views/listing-table.h"

/* Without a name, it shows the heaviest functions that have this percentage, and at least one. */
#define LEAST_PERCENT 5
#define MOST_FUNCTIONS 5

static struct annotate {
	const char *path;
	struct profile_options options;
	bool shows_all;
	struct annotator *annotator;
	struct ranking *functions;
} annotate = { .path = "perf.data" };

static void set_input(void *target G_GNUC_UNUSED, const char *value)
{
	annotate.path = value;
}

static void set_all(void *target G_GNUC_UNUSED, const char *value G_GNUC_UNUSED)
{
	annotate.shows_all = true;
}

static void print_fields(const struct function *function, const struct listed *row, bool is_source)
{
	struct fields fields = fields_begin(&annotate.options.format);
	g_autofree char *address = is_source ? NULL : g_strdup_printf("0x%" PRIx64, row->address);

	fields_text(&fields, "kind", is_source ? "line" : "instruction");
	fields_number(&fields, "self", row->cost.self);
	fields_number(&fields, "total", is_source ? row->cost.total : row->cost.self);
	fields_text(&fields, "symbol", (row->inlined ?: function)->name);
	fields_line(&fields, row->line);
	fields_text(&fields, "address", address);
	fields_text(&fields, "text", row->text);
	if (annotate.functions->has_reasons)
		fields_reasons(&fields, row->cost.reasons);
	fields_end(&fields);
}

static void print_listings(const struct row *row, bool is_source)
{
	const struct function *function = row->spot->function;
	g_autoptr(GPtrArray) listings = annotator_listings(annotate.annotator, function, is_source);
	bool for_programs = is_for_programs(&annotate.options.format);

	if (is_source && !listings->len && !for_programs)
		printf("\nIt has no lines%s.\n",
		       function->object && function->object->path ?
			       "; build it with -g, or install its debugging information" :
			       "");
	for (guint i = 0; i < listings->len; i++) {
		const struct listing *listing = listings->pdata[i];
		g_autofree char *caption = listing_caption(listing, is_source, function);

		for (guint index = 0; for_programs && index < listing->rows->len; index++)
			print_fields(function, &g_array_index(listing->rows, struct listed, index),
				     is_source);
		if (for_programs)
			continue;
		printf("\n%s\n", caption);
		profile_print_table(&annotate.options, listing_table(annotate.annotator, listing,
								     is_source, row->total));
	}
}

static void print_function(const struct row *row)
{
	const struct function *function = row->spot->function;
	g_autofree char *rest = g_strdup_printf(" in %s: %.2f%% itself, %.2f%% in all",
						object_label(function->object),
						ranking_percent(annotate.functions, row->self),
						ranking_percent(annotate.functions, row->total));
	g_autofree char *name = profile_fit_name(&annotate.options, function->name, strlen(rest));

	if (!is_for_programs(&annotate.options.format))
		printf("\n%s%s\n", name, rest);
	print_listings(row, true);
	print_listings(row, false);
}

static GPtrArray *heaviest_functions(const struct ranking *ranking)
{
	GPtrArray *rows = g_ptr_array_new();

	for (guint i = 0; i < MIN(ranking->rows->len, MOST_FUNCTIONS); i++)
		if (!i || ranking_percent(ranking, ranking_row(ranking, i)->self) >= LEAST_PERCENT)
			g_ptr_array_add(rows, (gpointer)ranking_row(ranking, i));
	return rows;
}

static int annotate_main(const struct subcommand *self, char **argv)
{
	static const struct cli_option options[] = {
		{ "input", "FILE", set_input, "the profile (perf.data)", 'i' },
		{ "all", NULL, set_all, "also show the code that is far from any cost", 'a' },
		{ 0 },
	};
	g_autoptr(GPtrArray) words =
		profile_parse(&annotate.options, self,
			      (struct option_group){ "Options", options, NULL, NULL }, argv);
	g_autoptr(GPtrArray) rows = NULL;
	g_autofree char *title = NULL;
	struct calls *calls;
	unsigned int event;

	if (words->len > 1)
		die("unexpected argument '%s'; name one function, and the profile with -i",
		    (char *)words->pdata[1]);
	calls = profile_read(&annotate.options, annotate.path, &event);
	profile_check_filter(calls, event, annotate.path);
	annotate.functions = ranking_new(calls, (struct grouping){ event, BY_FUNCTION });
	rows = words->len ? profile_functions(annotate.functions, words->pdata[0]) :
			    heaviest_functions(annotate.functions);
	annotate.annotator = annotator_new(calls, event, annotate.options.trusts_newer_source);
	annotate.annotator->shows_all = annotate.shows_all;
	title = calls_title(calls, event);
	if (!is_for_programs(&annotate.options.format))
		puts(title);
	for (guint i = 0; i < rows->len; i++)
		print_function(rows->pdata[i]);
	return 0;
}

const struct subcommand annotate_subcommand = {
	.name = "annotate",
	.usage = "[-i FILE] [OPTION]... [FUNCTION]",
	.summary = "Show a function's lines and instructions, with their cost and its reason",
	.main = annotate_main,
};
