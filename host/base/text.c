// SPDX-License-Identifier: MIT
#include "base/text.h"

size_t byte_order_mark_size(const char *text, size_t size)
{
	return size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
}

struct line_walk line_walk_begin(const char *text, size_t size)
{
	return (struct line_walk){ .next = text + byte_order_mark_size(text, size),
				   .end = text + size };
}

bool line_walk_next(struct line_walk *walk)
{
	const char *at = walk->next;

	if (at == walk->end)
		return false;
	while (at < walk->end && *at != '\n' && *at != '\r')
		at++;
	walk->line = walk->next;
	walk->length = at - walk->line;
	walk->number++;
	at += at < walk->end && *at == '\r';
	walk->next = at + (at < walk->end && *at == '\n');
	return true;
}

char *plain_text(const char *text, const char *allowed)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *plain = g_string_new(NULL);

	for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
		gunichar c = g_utf8_get_char(next);

		if (g_unichar_isprint(c) || g_utf8_strchr(allowed, -1, c))
			g_string_append_unichar(plain, c);
		else
			g_string_append_printf(plain, c > 0xff ? "\\u%04x" : "\\x%02x", c);
	}
	return g_string_free(plain, FALSE);
}

void csv_append(GString *line, const char *separator, const char *field)
{
	g_autoptr(GString) quoted = g_string_new(field);

	/* A spreadsheet would take it for a formula. */
	if (*field && strchr("=+-@", *field))
		g_string_prepend_c(quoted, '\'');
	if (g_string_replace(quoted, "\"", "\"\"", 0) || strstr(field, separator))
		g_string_append_printf(line, "\"%s\"", quoted->str);
	else
		g_string_append(line, quoted->str);
}

GPtrArray *strings_new(void)
{
	return g_ptr_array_new_null_terminated(1, g_free, TRUE);
}

void strings_add(GPtrArray *strings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(strings, g_strdup_vprintf(format, args));
	va_end(args);
}
