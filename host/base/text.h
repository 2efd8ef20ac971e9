/* SPDX-License-Identifier: MIT */
/* Lists of strings, and text from a guest or a file made safe to show. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <glib.h>

/* Valid UTF-8, with an escape for each character that does not print and is not in @allowed. */
char *plain_text(const char *text, const char *allowed);

/* Appends a field, in quotes if a reader would otherwise split it. */
void csv_append(GString *line, const char *separator, const char *field);

/* An array that owns its strings, and is also a GStrv. */
GPtrArray *strings_new(void);
void strings_add(GPtrArray *strings, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
