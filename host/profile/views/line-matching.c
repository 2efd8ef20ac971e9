// SPDX-License-Identifier: MIT
/*
 * A line whose text each side has just once is an *anchor*. Any other is looked for as far from the
 * anchor before it, or after it, as it was. The function's declaration is the first anchor.
 */
#include "base/compare.h"
#include "profile/views/line-matching.h"

#define NONE G_MAXUINT

/* The lines that both sides have in one file. */
struct matching {
	struct change *lines[SIDES];
	guint counts[SIDES];
	guint *partners[SIDES];
};

static const struct spot *spot_at(const struct matching *matching, enum side side, guint index)
{
	return matching->lines[side][index].spots[side];
}

/* The name that the function's own file has on each side, if they differ; or else NULL. */
struct renaming {
	const char *names[SIDES];
};

static struct renaming renaming_of(GArray *const lines[SIDES])
{
	struct renaming renaming = { 0 };

	for (int side = OLD; side < SIDES; side++) {
		for (guint i = 0; !renaming.names[side] && i < lines[side]->len; i++) {
			const struct change *line = &g_array_index(lines[side], struct change, i);
			const struct source_file *home = change_spot(line)->function->home.file;

			renaming.names[side] = home ? source_file_name(home) : NULL;
		}
	}
	return renaming.names[OLD] && renaming.names[NEW] &&
			       !g_str_equal(renaming.names[OLD], renaming.names[NEW]) ?
		       renaming :
		       (struct renaming){ 0 };
}

/* A name that both sides agree on. */
static const char *file_of(const struct change *line, const struct renaming *renaming)
{
	const char *name = source_file_name(change_spot(line)->line.file);

	return g_strcmp0(name, renaming->names[line->spots[NEW] ? NEW : OLD]) ? name : "";
}

static int by_line(gconstpointer first, gconstpointer second, gpointer renaming)
{
	uint32_t a = change_spot(first)->line.number, b = change_spot(second)->line.number;

	return strcmp(file_of(first, renaming), file_of(second, renaming)) ?: COMPARE(a, b);
}

/* Copies of a function that are matched as one may each have the line. */
static void sort_and_merge(GArray *list, struct renaming *renaming)
{
	struct change *lines = (struct change *)list->data;
	guint kept = 0;

	g_array_sort_with_data(list, by_line, renaming);
	for (guint i = 0; i < list->len; i++) {
		if (kept && !by_line(&lines[kept - 1], &lines[i], renaming))
			change_add(&lines[kept - 1], &lines[i]);
		else
			lines[kept++] = lines[i];
	}
	g_array_set_size(list, kept);
}

static void pair_up(struct matching *matching, guint old, guint new)
{
	matching->partners[OLD][old] = new;
	matching->partners[NEW][new] = old;
}

/* From a text to its line, or to NONE if several have it. */
static GHashTable *lines_by_text(const struct matching *matching, enum side side)
{
	GHashTable *lines = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < matching->counts[side]; i++) {
		gpointer text = GUINT_TO_POINTER(spot_at(matching, side, i)->text);

		g_hash_table_insert(
			lines, text,
			GUINT_TO_POINTER(!text || g_hash_table_contains(lines, text) ? NONE : i));
	}
	return lines;
}

static void match_anchors(struct matching *matching)
{
	g_autoptr(GHashTable) olds = lines_by_text(matching, OLD),
			      news = lines_by_text(matching, NEW);

	for (guint old = 0; old < matching->counts[OLD]; old++) {
		gpointer text = GUINT_TO_POINTER(spot_at(matching, OLD, old)->text), new;

		if (GPOINTER_TO_UINT(g_hash_table_lookup(olds, text)) == old &&
		    g_hash_table_lookup_extended(news, text, NULL, &new) &&
		    GPOINTER_TO_UINT(new) != NONE)
			pair_up(matching, old, GPOINTER_TO_UINT(new));
	}
}

static int64_t shift_of_home(const struct matching *matching)
{
	struct source_line old = spot_at(matching, OLD, 0)->function->home;
	struct source_line new = spot_at(matching, NEW, 0)->function->home;

	return old.file == spot_at(matching, OLD, 0)->line.file && new.file ?
		       (int64_t) new.number - old.number :
		       0;
}

static void match_nearby(struct matching *matching, GHashTable *by_number, bool forwards,
			 bool needs_same_text)
{
	int64_t shift = shift_of_home(matching);

	for (guint i = 0; i < matching->counts[OLD]; i++) {
		guint old = forwards ? i : matching->counts[OLD] - 1 - i,
		      new = matching->partners[OLD][old];
		const struct spot *spot = spot_at(matching, OLD, old);

		if (new != NONE) {
			shift = (int64_t)spot_at(matching, NEW, new)->line.number -
				spot->line.number;
			continue;
		}
		new = GPOINTER_TO_UINT(g_hash_table_lookup(
			      by_number, GSIZE_TO_POINTER(spot->line.number + shift))) -
		      1;
		if (new != NONE && matching->partners[NEW][new] == NONE &&
		    (!needs_same_text || spot_at(matching, NEW, new)->text == spot->text))
			pair_up(matching, old, new);
	}
}

static void match_file(struct matching *matching)
{
	g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);

	for (guint new = 0; new < matching->counts[NEW]; new ++)
		g_hash_table_insert(by_number,
				    GSIZE_TO_POINTER(spot_at(matching, NEW, new)->line.number),
				    GUINT_TO_POINTER(new + 1));
	match_anchors(matching);
	for (int pass = 0; pass < 4; pass++)
		match_nearby(matching, by_number, pass % 2 == 0, pass < 2);
}

static bool is_blind(const struct matching *matching)
{
	const struct spot *old = spot_at(matching, OLD, 0), *new = spot_at(matching, NEW, 0);
	const struct object *before = old->function->object, *after = new->function->object;

	return (!old->text || !new->text) &&
	       !(before->id.size && build_id_equal(&before->id, &after->id));
}

static void join_file(struct matching *matching, GArray *joined, bool *is_guess)
{
	bool is_on_both = matching->counts[OLD] && matching->counts[NEW];

	for (int side = OLD; side < SIDES; side++) {
		matching->partners[side] = g_new(guint, matching->counts[side] + 1);
		memset(matching->partners[side], -1, matching->counts[side] * sizeof(guint));
	}
	if (is_on_both)
		match_file(matching);
	for (int side = OLD; side < SIDES; side++) {
		for (guint i = 0; i < matching->counts[side]; i++) {
			struct change line = matching->lines[side][i];
			guint partner = matching->partners[side][i];

			if (partner != NONE)
				change_add(&line, &matching->lines[!side][partner]);
			else
				*is_guess |= is_on_both && is_blind(matching);
			if (side == OLD || partner == NONE)
				g_array_append_val(joined, line);
		}
		g_free(matching->partners[side]);
	}
}

/* The name of a line's file, or NULL past the last. */
static const char *file_at(const GArray *lines, guint index, const struct renaming *renaming)
{
	return index < lines->len ? file_of(&g_array_index(lines, struct change, index), renaming) :
				    NULL;
}

GArray *match_lines(GArray *const lines[SIDES], bool *is_guess)
{
	GArray *joined = g_array_new(FALSE, FALSE, sizeof(struct change));
	struct renaming renaming = renaming_of(lines);
	guint done[SIDES] = { 0 };

	sort_and_merge(lines[OLD], &renaming);
	sort_and_merge(lines[NEW], &renaming);
	while (done[OLD] < lines[OLD]->len || done[NEW] < lines[NEW]->len) {
		struct matching matching = { 0 };
		const char *name = NULL;

		for (int side = OLD; side < SIDES; side++) {
			const char *own = file_at(lines[side], done[side], &renaming);

			name = !name || (own && strcmp(own, name) < 0) ? own : name;
		}
		for (int side = OLD; side < SIDES; side++) {
			matching.lines[side] =
				&g_array_index(lines[side], struct change, done[side]);
			for (;
			     name && !g_strcmp0(file_at(lines[side], done[side], &renaming), name);
			     done[side]++)
				matching.counts[side]++;
		}
		join_file(&matching, joined, is_guess);
	}
	return joined;
}
