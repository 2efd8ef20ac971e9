// SPDX-License-Identifier: MIT
/*
 * Functions start out grouped by name. A program may be built under another name or in another
 * directory, so anything else splits a group only if one side needs it to tell two functions apart.
 */
#include "base/array.h"
#include "base/compare.h"
#include "profile/views/function-matching.h"
#include "profile/views/short-name.h"

#define MOST_PATH_PARTS 16

struct member {
	const struct function *function;
	enum side side;
	uint32_t group;
	uint32_t trait; /* by which the next split goes; never 0 */
};

#define for_each_member(each, members) for_each_element(struct member, each, members)

/* The heaviest object of one side that the other lacks, which is taken to have been renamed. */
static const char *renamed_object(const struct ranking *own, const struct code *other)
{
	g_autoptr(GHashTable) labels = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < other->objects->len; i++)
		g_hash_table_add(labels, (char *)object_label(other->objects->pdata[i]));
	for (guint i = 0; i < own->rows->len; i++) {
		const struct object *object = ranking_row(own, i)->spot->function->object;

		if (object && !g_hash_table_contains(labels, object_label(object)))
			return object_label(object);
	}
	return NULL;
}

/* GLib's quarks would do, but it keeps each table of them that it outgrows. */
static uint32_t text_trait(GHashTable *texts, const char *text)
{
	if (!g_hash_table_contains(texts, text))
		g_hash_table_insert(texts, g_strdup(text),
				    GUINT_TO_POINTER(g_hash_table_size(texts) + 1));
	return GPOINTER_TO_UINT(g_hash_table_lookup(texts, text));
}

static uint32_t name_trait(GHashTable *texts, const struct function *function, bool is_renamed)
{
	g_autofree char *name = name_across_builds(function->name);

	/* Code with no name goes by that of its object. */
	return text_trait(texts,
			  is_renamed && !function->symbol && !function->is_inlined ? "" : name);
}

static uint32_t path_trait(GHashTable *texts, const struct source_file *file, unsigned int from_end)
{
	const char *path = file ? file->label : "", *start = path + strlen(path), *end;
	g_autofree char *part = NULL;

	do {
		end = start > path && *start ? start - 1 : start;
		for (start = end; start > path && start[-1] != '/';)
			start--;
	} while (from_end--);
	part = g_strndup(start, end - start);
	return text_trait(texts, part);
}

/* Returns the highest group. */
static uint32_t split(GArray *members)
{
	g_autofree uint32_t *traits = g_new0(uint32_t, (gsize)(members->len + 1) * SIDES);
	g_autofree bool *is_mixed = g_new0(bool, members->len + 1);
	struct pairs groups;
	uint32_t highest;

	for_each_member(member, members) {
		uint32_t *seen = &traits[member->group * SIDES + member->side];

		is_mixed[member->group] |= *seen && *seen != member->trait;
		*seen = member->trait;
	}
	pairs_init(&groups, 0);
	for_each_member(member, members)
		member->group =
			pairs_number(&groups, member->group,
				     !member->group || is_mixed[member->group] ? member->trait : 0);
	highest = groups.count - 1;
	pairs_clear(&groups);
	return highest;
}

static int by_group_and_line(gconstpointer first, gconstpointer second)
{
	const struct member *a = first, *b = second;
	uint32_t a_line = a->function->home.number, b_line = b->function->home.number;

	return COMPARE(a->group, b->group) ?: COMPARE(a_line, b_line);
}

/* Lambdas in one file have nothing but their order, which tells only if both sides have all. */
static void rank_by_line(GArray *members)
{
	g_autofree struct ranks {
		uint32_t counts[SIDES], last_lines[SIDES];
	} *ranks = g_new0(struct ranks, members->len + 1);

	g_array_sort(members, by_group_and_line);
	for_each_member(member, members) {
		struct ranks *group = &ranks[member->group];
		uint32_t line = member->function->home.number;

		group->counts[member->side] +=
			!group->counts[member->side] || line != group->last_lines[member->side];
		group->last_lines[member->side] = line;
		member->trait = group->counts[member->side];
	}
	for_each_member(member, members)
		if (ranks[member->group].counts[OLD] != ranks[member->group].counts[NEW])
			member->trait = 1;
}

uint32_t match_functions(struct ranking *const rankings[SIDES], uint32_t *groups[SIDES])
{
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(struct member));
	g_autoptr(GHashTable) texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const char *renamed[SIDES];
	uint32_t highest;

	for (enum side side = OLD; side < SIDES; side++) {
		const GPtrArray *functions = rankings[side]->calls->places.functions;

		renamed[side] = renamed_object(rankings[side], rankings[!side]->calls->code);
		groups[side] = g_new(uint32_t, functions->len);
		for (guint i = 0; i < functions->len; i++) {
			struct member member = { functions->pdata[i], .side = side };

			member.trait = name_trait(
				texts, member.function,
				!g_strcmp0(object_label(member.function->object), renamed[side]));
			g_array_append_val(members, member);
		}
	}
	split(members);
	for_each_member(member, members) {
		const char *label = object_label(member->function->object);

		member->trait =
			text_trait(texts, g_strcmp0(label, renamed[member->side]) ? label : "");
	}
	split(members);
	for (unsigned int from_end = 0; from_end < MOST_PATH_PARTS; from_end++) {
		for_each_member(member, members)
			member->trait = path_trait(texts, member->function->home.file, from_end);
		split(members);
	}
	rank_by_line(members);
	highest = split(members);
	for_each_member(member, members)
		groups[member->side][member->function->number] = member->group;
	return highest;
}
