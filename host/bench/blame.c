// SPDX-License-Identifier: MIT
#include "base/compare.h"
#include "bench/blame.h"

#define MOST_SUSPECTS 5
#define MOST_LINES 3
/* A suspect has at least this part of the rise. */
#define LEAST_SHARE 10

void profile_prepare_to_store(json_object *profile)
{
	for_each_member_of(function, profile)
		json_object_object_del(function.val, "places");
}

static int by_growth(gconstpointer first, gconstpointer second)
{
	const struct suspect *a = first, *b = second;

	return COMPARE(b->now - b->before, a->now - a->before);
}

static void consider(GArray *suspects, struct suspect suspect, uint64_t rise)
{
	if (suspect.now > suspect.before && suspect.now - suspect.before >= rise / LEAST_SHARE)
		g_array_append_val(suspects, suspect);
}

static void keep_worst(GArray *suspects, guint most)
{
	g_array_sort(suspects, by_growth);
	g_array_set_size(suspects, MIN(suspects->len, most));
}

static void add_lines(GArray *all, const struct suspect *function, const json_object *before,
		      const json_object *now)
{
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct suspect));

	for_each_member_of(line, json_member(now, "lines")) {
		const json_object *place = json_member(json_member(now, "places"), line.key);

		consider(lines,
			 (struct suspect){ function->function, json_text(place, "line"),
					   json_text(place, "text") ?: "",
					   json_count(json_member(before, "lines"), line.key),
					   json_object_get_uint64(line.val) },
			 function->now - function->before);
	}
	keep_worst(lines, MOST_LINES);
	g_array_append_vals(all, lines->data, lines->len);
}

GArray *blame(const json_object *before, const json_object *now, uint64_t rise)
{
	g_autoptr(GArray) functions = g_array_new(FALSE, FALSE, sizeof(struct suspect));
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct suspect));

	for_each_member_of(function, before ? now : NULL)
		consider(functions,
			 (struct suspect){
				 function.key,
				 .before = json_count(json_member(before, function.key), "total"),
				 .now = json_count(function.val, "total") },
			 rise);
	keep_worst(functions, MOST_SUSPECTS);
	for (guint i = 0; i < functions->len; i++) {
		const struct suspect *function = &g_array_index(functions, struct suspect, i);

		g_array_append_vals(all, function, 1);
		add_lines(all, function, json_member(before, function->function),
			  json_member(now, function->function));
	}
	return all;
}
