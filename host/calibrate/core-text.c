// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "calibrate/core-text.h"

#define LEFT_TO_BASE "# %s is the base's, as "

static const char *past_blanks(const char *text)
{
	return text + strspn(text, " \t");
}

static size_t line_length(const char *line)
{
	return strcspn(line, "\r\n");
}

/* The first line that starts with @words, and then has @next, if that is not 0. */
static const char *find_line(const GString *text, const char *words, char next)
{
	const char *line = text->str + byte_order_mark_size(text->str, text->len);

	for (; *line; line += line_length(line)) {
		line += strspn(line, " \t\r\n");
		if (!g_ascii_strncasecmp(line, words, strlen(words)) &&
		    (!next || *past_blanks(line + strlen(words)) == next))
			return line;
	}
	return NULL;
}

char *core_text_value(const GString *text, const char *key)
{
	const char *line = find_line(text, key, '='), *value;

	if (!line)
		return NULL;
	value = line + strcspn(line, "=") + 1;
	return g_strstrip(g_strndup(value, strcspn(value, "#\r\n")));
}

void core_text_append(GString *text, const char *lines)
{
	if (text->len && !strchr("\r\n", text->str[text->len - 1]))
		g_string_append_c(text, '\n');
	g_string_append_printf(text, "%s\n", lines);
}

static void put_line(GString *text, const char *key, const char *line)
{
	g_autofree char *comment = g_strdup_printf(LEFT_TO_BASE, key);
	const char *old = find_line(text, key, '=') ?: find_line(text, comment, 0);
	gssize start;

	if (!old) {
		core_text_append(text, line);
		return;
	}
	start = old - text->str;
	g_string_erase(text, start, (gssize)line_length(old));
	g_string_insert(text, start, line);
}

void core_text_set(GString *text, const char *key, const char *value)
{
	g_autofree char *line = g_strdup_printf("%s = %s", key, value);

	put_line(text, key, line);
}

void core_text_leave_to_base(GString *text, const char *key, const char *reason)
{
	g_autofree char *line = g_strdup_printf(LEFT_TO_BASE "%s.", key, reason);

	put_line(text, key, line);
}
