/* SPDX-License-Identifier: MIT */
/* Text from a guest or a file, made safe to show. */
#ifndef PROFILE_TEXT_H
#define PROFILE_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* Valid UTF-8, with an escape for each character that does not print and is not in @allowed. */
char *plain_text(const char *text, const char *allowed);

/* Appends a field, in quotes if a reader would otherwise split it. */
void csv_append(GString *line, const char *separator, const char *field);

/* Sets an error from a message alone. Returns false. */
bool fail_with(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
