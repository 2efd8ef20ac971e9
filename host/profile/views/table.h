/* SPDX-License-Identifier: MIT */
/* Plain text in columns, for a terminal or a page. */
#ifndef PROFILE_VIEWS_TABLE_H
#define PROFILE_VIEWS_TABLE_H

#include <glib.h>
#include <stdbool.h>

#define MAX_TABLE_COLUMNS 48

enum column_kind {
	COLUMN_NUMBER,
	COLUMN_TEXT,
	COLUMN_NAME, /* a function's, which is shortened to fit */
	COLUMN_CODE, /* the same, but it is cut off */
};

struct table {
	unsigned int column_count;
	enum column_kind kinds[MAX_TABLE_COLUMNS];
	GPtrArray *cells; /* row by row, from the headings on */
};

struct table *table_new(void);
void table_free(struct table *table);

/* All columns come before any cell. */
void table_add_column(struct table *table, enum column_kind kind, const char *heading);
void table_add(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes over the text. */
void table_take(struct table *table, char *text);

/* With that of the headings. */
static inline guint table_rows(const struct table *table)
{
	return table->cells->len / table->column_count;
}

static inline const char *table_cell(const struct table *table, guint row, unsigned int column)
{
	return table->cells->pdata[row * table->column_count + column];
}

/* A line for each row, which fits in that width if it can. For 0, nothing is shortened. */
GPtrArray *table_lines(const struct table *table, unsigned int width);

#endif
