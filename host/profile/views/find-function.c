// SPDX-License-Identifier: MIT
#include "profile/views/find-function.h"
#include "profile/views/short-name.h"

#define MOST_SUGGESTED 5
#define SUGGESTION_WIDTH 60

enum likeness {
	UNLIKE,
	CONTAINS,
	ENDS_ALIKE,
	SAME
};

static enum likeness likeness_of(const char *name, const char *text, const char *folded_text)
{
	g_autofree char *bare = bare_name(name), *folded = g_utf8_casefold(name, -1);
	size_t before = strlen(bare) - strlen(text);

	if (g_str_equal(name, text))
		return SAME;
	if (g_str_has_suffix(bare, text) && (!before || strchr(":. ", bare[before - 1])))
		return ENDS_ALIKE;
	return strstr(folded, folded_text) ? CONTAINS : UNLIKE;
}

static const char *name_of(const GPtrArray *rows, guint index)
{
	return ((const struct row *)rows->pdata[index])->spot->function->name;
}

static bool is_ambiguous(const GPtrArray *rows, const char *text, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);
	guint same = 1;

	while (same < rows->len && g_str_equal(name_of(rows, same), name_of(rows, 0)))
		same++;
	if (same == rows->len)
		return false;
	for (guint i = 0; i < MIN(rows->len, MOST_SUGGESTED); i++) {
		g_autofree char *name = shorten_name(name_of(rows, i), SUGGESTION_WIDTH);

		g_string_append_printf(names, "%s'%s'", i ? ", " : "", name);
	}
	return !fail_with(error, "'%s' is part of %u names, such as %s; give more of one", text,
			  rows->len, names->str);
}

GPtrArray *find_functions(const struct ranking *ranking, const char *text, GError **error)
{
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	g_autofree char *plain = plain_text(text, ""), *folded = g_utf8_casefold(plain, -1);
	enum likeness best = CONTAINS;

	for (guint i = 0; *text && i < ranking->rows->len; i++) {
		const struct row *row = ranking_row(ranking, i);
		enum likeness likeness = likeness_of(row->spot->function->name, plain, folded);

		if (likeness > best)
			g_ptr_array_set_size(rows, 0);
		best = MAX(best, likeness);
		if (likeness == best)
			g_ptr_array_add(rows, (gpointer)row);
	}
	if (!rows->len) {
		fail_with(error, "the profile has no function '%s'; 'vpmu report' lists them",
			  text);
		return NULL;
	}
	return best == CONTAINS && is_ambiguous(rows, text, error) ? NULL : g_steal_pointer(&rows);
}
