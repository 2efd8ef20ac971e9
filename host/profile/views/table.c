// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "profile/views/short-name.h"
#include "profile/views/table.h"

#define GAP 2
/* However narrow the terminal is. */
#define LEAST_ROOM 24
/* A longer text pushes the rest of its own row along, and no other. */
#define MOST_PADDED 64

struct table *table_new(void)
{
	struct table *table = g_new0(struct table, 1);

	table->cells = strings_new();
	return table;
}

void table_free(struct table *table)
{
	g_ptr_array_unref(table->cells);
	g_free(table);
}

void table_add_column(struct table *table, enum column_kind kind, const char *heading)
{
	table->kinds[table->column_count++] = kind;
	table_take(table, g_strdup(heading));
}

void table_add(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	table_take(table, g_strdup_vprintf(format, args));
	va_end(args);
}

void table_take(struct table *table, char *text)
{
	g_ptr_array_add(table->cells, text);
}

static bool gives_way(enum column_kind kind)
{
	return kind == COLUMN_NAME || kind == COLUMN_CODE;
}

static void measure(const struct table *table, unsigned int width, glong *widths)
{
	glong room = (glong)width + GAP, giving = 0;

	for (unsigned int column = 0; column < table->column_count; column++) {
		glong most = !width				 ? MOST_PADDED :
			     gives_way(table->kinds[column])	 ? width :
			     table->kinds[column] == COLUMN_TEXT ? MAX(width / 4, LEAST_ROOM) :
								   MOST_PADDED;

		for (guint row = 0; row < table_rows(table); row++)
			widths[column] = MAX(widths[column],
					     g_utf8_strlen(table_cell(table, row, column), -1));
		widths[column] = MIN(widths[column], most);
		giving += gives_way(table->kinds[column]);
		room -= GAP + (gives_way(table->kinds[column]) ? 0 : widths[column]);
	}
	for (unsigned int column = 0; width && column < table->column_count; column++) {
		if (!gives_way(table->kinds[column]))
			continue;
		widths[column] = MIN(widths[column], MAX(room / giving, LEAST_ROOM));
		room -= widths[column];
		giving--;
	}
}

static char *fit(const char *text, enum column_kind kind, glong room)
{
	if (kind == COLUMN_NUMBER)
		return g_strdup(text);
	return kind == COLUMN_CODE ? cut_end(text, room) : shorten_name(text, room);
}

GPtrArray *table_lines(const struct table *table, unsigned int width)
{
	glong widths[MAX_TABLE_COLUMNS] = { 0 };
	GPtrArray *lines = strings_new();

	measure(table, width, widths);
	for (guint row = 0; row < table_rows(table); row++) {
		GString *line = g_string_new(NULL);

		for (unsigned int column = 0; column < table->column_count; column++) {
			enum column_kind kind = table->kinds[column];
			g_autofree char *text = fit(table_cell(table, row, column), kind,
						    width ? widths[column] : G_MAXLONG);
			int padding = (int)MAX(widths[column] - g_utf8_strlen(text, -1), 0);
			int before = kind == COLUMN_NUMBER ? padding : 0;

			g_string_append_printf(line, "%*s%s%*s", before, "", text,
					       padding - before + GAP, "");
		}
		g_ptr_array_add(lines, g_strchomp(g_string_free(line, FALSE)));
	}
	return lines;
}
