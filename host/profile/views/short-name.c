// SPDX-License-Identifier: MIT
#include <glib.h>
#include <stdbool.h>
#include "profile/views/short-name.h"

#define ELLIPSIS "\u2026"
#define DEEPEST_KEPT 4

/* How many characters from here on are no brackets of arguments, though they may look it. */
static size_t literal_at(const char *name, const char *at)
{
	static const char anonymous[] = "(anonymous namespace)", operator[] = "operator";

	if (g_str_has_prefix(at, anonymous))
		return strlen(anonymous);
	if (g_str_has_prefix(at, "operator()"))
		return strlen("operator()");
	if (g_str_has_prefix(at, operator))
		return strlen(operator) + strspn(at + strlen(operator), "<>=-");
	if (g_str_has_prefix(at, "->"))
		return 2;
	/* Go's (*Type).Method, and Rust's <Type as Trait>::method. */
	return (*at == '(' && at > name && at[-1] == '.') || (*at == '<' && at == name);
}

/* Keeps what is within at most @most pairs of brackets. @mark stands for the rest. */
static GString *outline(const char *name, unsigned int most, const char *mark)
{
	GString *text = g_string_new(NULL);
	unsigned int depth = 0;

	for (const char *at = name; *at;) {
		size_t literal = literal_at(name, at);
		bool opens = !literal && strchr("<(", *at);
		bool closes = !literal && depth && strchr(">)", *at);

		depth -= closes;
		if (depth < most || (depth == most && (mark || !(opens || closes))))
			g_string_append_len(text, at, (gssize)MAX(literal, 1));
		if (opens && depth++ == most && mark && at[1] != ')')
			g_string_append(text, mark);
		at += MAX(literal, 1);
	}
	return text;
}

char *shorten_name(const char *name, size_t most)
{
	g_autoptr(GString) text = g_string_new(name);
	glong length = g_utf8_strlen(name, -1), head = (glong)most / 3;
	const char *first, *last;

	for (unsigned int depth = DEEPEST_KEPT + 1; (size_t)length > most && depth--;) {
		g_string_free(text, TRUE);
		text = outline(name, depth, ELLIPSIS);
		length = g_utf8_strlen(text->str, -1);
	}
	if ((size_t)length <= most)
		return g_strdup(text->str);
	first = g_utf8_offset_to_pointer(text->str, head);
	last = g_utf8_offset_to_pointer(text->str, length - ((glong)MAX(most, 1) - head - 1));
	return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(first - text->str), text->str, last);
}

char *cut_end(const char *text, size_t most)
{
	if ((size_t)g_utf8_strlen(text, -1) <= most)
		return g_strdup(text);
	return g_strdup_printf("%.*s" ELLIPSIS,
			       (int)(g_utf8_offset_to_pointer(text, (glong)most - 1) - text), text);
}

char *name_across_builds(const char *name)
{
	static GRegex *endings;

	if (!strpbrk(name, ".["))
		return g_strdup(name);
	if (!endings)
		endings = g_regex_new(
			"( \\[clone [^]]*\\]|\\.(constprop|isra|part|lto_priv|llvm|__uniq)\\.[0-9]+|\\.cold(\\.[0-9]+)?)+$",
			0, 0, NULL);
	return g_regex_replace_literal(endings, name, -1, 0, "", 0, NULL) ?: g_strdup(name);
}

char *bare_name(const char *name)
{
	g_autofree char *whole = name_across_builds(name);
	GString *text = outline(whole, 0, NULL);

	if (g_str_has_suffix(text->str, " const"))
		g_string_truncate(text, text->len - strlen(" const"));
	return g_string_free(text, FALSE);
}
