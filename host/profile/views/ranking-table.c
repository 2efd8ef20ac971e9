// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "profile/views/ranking-table.h"
#include "profile/views/reasons.h"

static void add_headings(struct table *table, const struct ranking *ranking)
{
	static const char *const headings[KEYS] = { "Process", "Thread", "Object", "Symbol",
						    "Line" };
	const struct profile_info *info = ranking->calls->info;

	table_add_column(table, COLUMN_NUMBER, "Self");
	if (info->has_chains)
		table_add_column(table, COLUMN_NUMBER, "Total");
	for (unsigned int i = 0; info->is_exact && i < info->event_count; i++)
		table_add_column(table, COLUMN_NUMBER, info->events[i].name);
	table_add_column(table, COLUMN_NUMBER, info->is_exact ? "Calls" : "Samples");
	for (int i = 0; ranking->has_reasons && i < TOP_DOWNS; i++)
		table_add_column(table, COLUMN_NUMBER, top_down_names[i].heading);
	for (unsigned int i = 0; i < ranking->grouping.key_count; i++) {
		enum key key = ranking->grouping.keys[i];

		table_add_column(table, key == KEY_FUNCTION ? COLUMN_NAME : COLUMN_TEXT,
				 headings[key]);
	}
}

static char *key_text(const struct row *row, enum key key)
{
	const struct function *function = row->spot->function;

	switch (key) {
	case KEY_PROCESS:
		return g_strdup_printf("%s %u", row->thread->process, row->thread->task.pid);
	case KEY_THREAD:
		return g_strdup_printf("%s %u", row->thread->task.name, row->thread->task.tid);
	case KEY_OBJECT:
		return g_strdup(object_label(function->object));
	case KEY_FUNCTION:
		return g_strconcat(function->name,
				   is_always_inlined(function) ? " [inlined]" : NULL, NULL);
	default:
		return row->spot->line.file ? line_label(row->spot->line) : g_strdup("[unknown]");
	}
}

static void add_top_down(struct table *table, const uint64_t *reasons)
{
	uint64_t split[TOP_DOWNS], sum = top_down_of(reasons, split);

	for (int i = 0; i < TOP_DOWNS; i++)
		table_take(table,
			   sum ? g_strdup_printf("%.0f", 100 * (double)split[i] / (double)sum) :
				 g_strdup(""));
}

struct table *ranking_table(const struct ranking *ranking, guint most)
{
	const struct profile_info *info = ranking->calls->info;
	struct table *table = table_new();

	add_headings(table, ranking);
	for (guint index = 0; index < MIN(ranking->rows->len, most); index++) {
		const struct row *row = ranking_row(ranking, index);

		table_add(table, "%.2f%%", ranking_percent(ranking, row->self));
		if (info->has_chains)
			table_add(table, "%.2f%%", ranking_percent(ranking, row->total));
		for (unsigned int i = 0; info->is_exact && i < info->event_count; i++)
			table_add(table, "%" PRIu64, row->sums[SUM_EVENTS + i]);
		table_add(table, "%" PRIu64, row->sums[SUM_COUNT]);
		if (ranking->has_reasons)
			add_top_down(table, row_reasons(ranking, row));
		for (unsigned int i = 0; i < ranking->grouping.key_count; i++)
			table_take(table, key_text(row, ranking->grouping.keys[i]));
	}
	return table;
}
