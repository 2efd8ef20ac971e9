/* SPDX-License-Identifier: MIT */
/* Lines and lists of strings, and text from a guest or a file made safe to show. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* How many of the first bytes are UTF-8's byte order mark. */
size_t byte_order_mark_size(const char *text, size_t size);

/* Goes through a text's lines. Like compilers, it ends them at LF, CRLF or a lone CR. */
struct line_walk {
	const char *line; /* not terminated */
	size_t length; /* without its ending */
	size_t number; /* from 1 */
	const char *next, *end;
};

struct line_walk line_walk_begin(const char *text, size_t size);
/* Returns false past the last. */
bool line_walk_next(struct line_walk *walk);

/* Valid UTF-8, with an escape for each character that does not print and is not in @allowed. */
char *plain_text(const char *text, const char *allowed);

/* Appends a field, in quotes if a reader would otherwise split it. */
void csv_append(GString *line, const char *separator, const char *field);

/* An array that owns its strings, and is also a GStrv. */
GPtrArray *strings_new(void);
void strings_add(GPtrArray *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
