// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "profile/views/listing-table.h"
#include "profile/views/reasons.h"
#include "profile/views/short-name.h"

#define NAME_WIDTH 60

static void add_share(struct table *table, uint64_t weight, uint64_t whole)
{
	table_take(table, weight ? g_strdup_printf("%.2f%%", 100 * (double)weight / (double)whole) :
				   g_strdup(""));
}

static char *origin_of(const struct listed *row)
{
	g_autofree char *line = line_label(row->line);
	g_autofree char *name = row->inlined ? bare_name(row->inlined->name) : NULL;

	return g_strconcat(line, name ? " " : NULL, name, NULL);
}

/* Calls can be told from the function's own code even without chains, if they were inlined. */
static bool has_calls(const struct listing *listing)
{
	for (guint i = 0; i < listing->rows->len; i++) {
		const struct cost *cost = &g_array_index(listing->rows, struct listed, i).cost;

		if (cost->total > cost->self)
			return true;
	}
	return false;
}

struct table *listing_table(const struct annotator *annotator, const struct listing *listing,
			    bool is_source, uint64_t whole)
{
	const struct profile_info *info = annotator->calls->info;
	bool shows_total = has_calls(listing);
	struct table *table = table_new();

	table_add_column(table, COLUMN_NUMBER, "Self");
	if (shows_total)
		table_add_column(table, COLUMN_NUMBER, "Total");
	if (info->is_exact)
		table_add_column(table, COLUMN_NUMBER, info->events[annotator->event].name);
	if (profile_has_reasons(info))
		table_add_column(table, COLUMN_NUMBER, "Reason");
	table_add_column(table, COLUMN_NUMBER, is_source ? "Line" : "Address");
	table_add_column(table, COLUMN_CODE, is_source ? "Source" : "Instruction");
	if (!is_source)
		table_add_column(table, COLUMN_CODE, "From");
	for (guint i = 0; i < listing->rows->len; i++) {
		const struct listed *row = &g_array_index(listing->rows, struct listed, i);

		for (unsigned int column = 0; row->follows_gap && column < table->column_count;
		     column++)
			table_add(table, "%s",
				  column == table->column_count - 3 + is_source ? "\u22ee" : "");
		add_share(table, row->cost.self, whole);
		if (shows_total)
			add_share(table, row->cost.total, whole);
		if (info->is_exact)
			table_add(table, "%.0" PRIu64, row->cost.self);
		if (profile_has_reasons(info))
			table_take(table, explain(row->cost.reasons));
		table_add(table, is_source ? "%" PRIu64 : "%" PRIx64,
			  is_source ? row->line.number : row->address);
		table_add(table, "%s", row->text ?: "");
		if (!is_source)
			table_take(table, origin_of(row));
	}
	return table;
}

char *listing_caption(const struct listing *listing, bool is_source,
		      const struct function *function)
{
	g_autofree char *outer = shorten_name(listing->title, NAME_WIDTH);
	GString *caption = g_string_new(is_source ? listing->title : "Instructions");

	if (!is_source && !g_str_equal(listing->title, function->name))
		g_string_append_printf(caption, ", as inlined into %s", outer);
	if (listing->problem)
		g_string_append_printf(caption, " (not shown, as %s)", listing->problem);
	return g_string_free(caption, FALSE);
}
