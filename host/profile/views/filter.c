// SPDX-License-Identifier: MIT
#include "profile/views/filter.h"

struct lines {
	char *path;
	guint64 first, last;
};

void filter_init(struct filter *filter)
{
	*filter = (struct filter){ strings_new(), strings_new(), strings_new(),
				   g_array_new(FALSE, FALSE, sizeof(struct lines)) };
}

static bool parse_line(const char *text, guint64 *number)
{
	return g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, number, NULL);
}

bool filter_add_lines(struct filter *filter, const char *text, GError **error)
{
	const char *colon = strrchr(text, ':');
	g_auto(GStrv) ends = g_strsplit(colon ? colon + 1 : "", "-", 2);
	struct lines lines = { .last = UINT32_MAX };

	if (colon == text || !*text ||
	    (colon && (!*ends || !parse_line(ends[0], &lines.first) ||
		       !parse_line(ends[1] ?: ends[0], &lines.last) || lines.last < lines.first)))
		return fail_with(error, "bad line '%s'; give FILE, FILE:LINE or FILE:FIRST-LAST",
				 text);
	lines.path = colon ? g_strndup(text, colon - text) : g_strdup(text);
	g_array_append_val(filter->lines, lines);
	return true;
}

bool filter_takes_id(const GPtrArray *wanted, uint32_t id, const char *name)
{
	for (guint i = 0; i < wanted->len; i++)
		if (g_str_equal(wanted->pdata[i], name) ||
		    g_ascii_string_to_unsigned(wanted->pdata[i], 10, id, id, NULL, NULL))
			return true;
	return !wanted->len;
}

static bool ends_in(const char *path, const char *end)
{
	size_t before;

	while (g_str_has_prefix(end, "./"))
		end += 2;
	before = strlen(path) - strlen(end);
	return g_str_has_suffix(path, end) && (!before || path[before - 1] == '/');
}

static bool takes_object(const GPtrArray *wanted, const struct object *object)
{
	for (guint i = 0; i < wanted->len; i++)
		if (g_str_equal(object_label(object), wanted->pdata[i]) ||
		    (object && ends_in(object->name, wanted->pdata[i])))
			return true;
	return !wanted->len;
}

static bool has_line(const GArray *wanted, struct source_line line)
{
	for (guint i = 0; line.file && i < wanted->len; i++) {
		const struct lines *lines = &g_array_index(wanted, struct lines, i);

		if (line.number >= lines->first && line.number <= lines->last &&
		    ends_in(line.file->label, lines->path))
			return true;
	}
	return false;
}

bool filter_takes_site(const struct filter *filter, const struct places *places,
		       const struct site *site)
{
	bool has_any = !filter->lines->len;

	for (unsigned int i = 0; !has_any && i < site->depth; i++)
		has_any = has_line(filter->lines, places_spot(places, site->spots[i])->line);
	return has_any && takes_object(filter->objects, site->location.object);
}
