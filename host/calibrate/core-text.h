/* SPDX-License-Identifier: MIT */
/* Changes single lines of a core file, and leaves the others as they were written. */
#ifndef CALIBRATE_CORE_TEXT_H
#define CALIBRATE_CORE_TEXT_H

#include <glib.h>
#include <stdbool.h>

/* NULL if no line sets @key. */
char *core_text_value(const GString *text, const char *key);

/* These replace the key's line, or else the comment on why it has none, or else add a line. */
void core_text_set(GString *text, const char *key, const char *value);
void core_text_leave_to_base(GString *text, const char *key, const char *reason);

/* Adds whole lines at the end. */
void core_text_append(GString *text, const char *lines);

#endif
