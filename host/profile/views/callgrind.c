// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "base/compare.h"
#include "profile/views/callgrind.h"

#define UNKNOWN "???"

/* Each name is written once with a number, and after that the number stands for it. */
enum name_kind {
	OBJECTS,
	FILES,
	FUNCTIONS,
	NAME_KINDS
};

struct export
{
	const struct calls *calls;
	FILE *out;
	GHashTable *numbers[NAME_KINDS];
	/* Each is a spot, and then the function that it calls plus 1, or 0 for its own cost. */
	struct pairs entries;
};

static void add_entries(struct export *export)
{
	const struct calls *calls = export->calls;
	const struct pairs *tree = &calls->tree;
	g_autofree uint32_t *arcs = g_new0(uint32_t, tree->count);
	g_autofree bool *outermost = NULL;

	for (uint32_t node = 1; node < tree->count; node++) {
		const struct spot *spot = calls_spot(calls, node);
		uint32_t parent = tree_parent(tree, node), own;

		if (!spot)
			continue;
		own = pairs_number(&export->entries, tree_label(tree, node), 0);
		add_sums(pairs_sums(&export->entries, own), pairs_sums(tree, node), tree->width);
		if (calls_spot(calls, parent))
			arcs[node] = pairs_number(&export->entries, tree_label(tree, parent),
						  spot->function->number + 1);
	}
	outermost = tree_outermost(tree, arcs, export->entries.count);
	for (unsigned int column = 0; column < tree->width; column++) {
		g_autofree uint64_t *totals = tree_totals(tree, column);
		bool of_calls = column == SUM_COUNT && calls->info->is_exact;

		for (uint32_t node = 1; node < tree->count; node++)
			pairs_sums(&export->entries, arcs[node])[column] +=
				of_calls	? pairs_sums(tree, node)[column] :
				outermost[node] ? totals[node] :
						  0;
	}
}

static void put_name(struct export *export, const char *key, enum name_kind kind, const void *thing,
		     const char *name)
{
	GHashTable *numbers = export->numbers[kind];
	guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, thing));

	if (number) {
		fprintf(export->out, "%s=(%u)\n", key, number);
		return;
	}
	number = g_hash_table_size(numbers) + 1;
	g_hash_table_insert(numbers, (gpointer)thing, GUINT_TO_POINTER(number));
	/* Readers skip leading spaces, and would take a name of nothing else for a lone number. */
	fprintf(export->out, "%s=(%u) %s\n", key, number, name[strspn(name, " ")] ? name : UNKNOWN);
}

static void put_file(struct export *export, const char *key, const struct source_file *file)
{
	put_name(export, key, FILES, file, file ? file->label : UNKNOWN);
}

static void put_function(struct export *export, const char *const keys[NAME_KINDS],
			 const struct function *function, const struct source_file *file)
{
	const struct object *object = function->object;

	put_name(export, keys[OBJECTS], OBJECTS, object, object ? object->name : UNKNOWN);
	put_file(export, keys[FILES], file);
	put_name(export, keys[FUNCTIONS], FUNCTIONS, function, function->name);
}

static void put_costs(const struct export *export, const uint64_t *sums)
{
	for (unsigned int i = 0; i < export->calls->info->event_count; i++)
		fprintf(export->out, " %" PRIu64, sums[SUM_EVENTS + i]);
	fputc('\n', export->out);
}

static const struct spot *spot_of(const struct export *export, uint32_t entry)
{
	return places_spot(&export->calls->places, export->entries.list[entry].first);
}

static int by_function(gconstpointer first, gconstpointer second, gpointer export)
{
	const struct spot *a = spot_of(export, *(const uint32_t *)first);
	const struct spot *b = spot_of(export, *(const uint32_t *)second);

	if (a->function != b->function)
		return a->function->number < b->function->number ? -1 : 1;
	return COMPARE(a->line.number, b->line.number);
}

static GArray *costly_entries(struct export *export)
{
	GArray *entries = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t entry = 1; entry < export->entries.count; entry++) {
		uint64_t any = 0;

		for (unsigned int i = SUM_EVENTS; i < export->entries.width; i++)
			any |= pairs_sums(&export->entries, entry)[i];
		if (any)
			g_array_append_val(entries, entry);
	}
	g_array_sort_with_data(entries, by_function, export);
	return entries;
}

/* Readers know a function by its file too, so one that has no declaration gets that of any line. */
static const struct source_file **files_of_functions(const struct places *places)
{
	const struct source_file **files =
		g_new0(const struct source_file *, places->functions->len + 1);

	for (guint i = 0; i < places->spots->len; i++) {
		const struct spot *spot = places_spot(places, i);
		const struct source_file **file = &files[spot->function->number];

		*file = spot->function->home.file ?: *file ?: spot->line.file;
	}
	return files;
}

static void put_entries(struct export *export)
{
	const struct places *places = &export->calls->places;
	g_autofree const struct source_file **files = files_of_functions(places);
	g_autoptr(GArray) entries = costly_entries(export);
	const struct function *function = NULL;
	const struct source_file *file = NULL;

	for (guint i = 0; i < entries->len; i++) {
		uint32_t entry = g_array_index(entries, uint32_t, i),
			 called = export->entries.list[entry].second;
		const uint64_t *sums = pairs_sums(&export->entries, entry);
		const struct spot *spot = spot_of(export, entry);

		if (!function || spot->function != function) {
			function = spot->function;
			file = files[function->number];
			fputc('\n', export->out);
			put_function(export, (const char *const[]){ "ob", "fl", "fn" }, function,
				     file);
		}
		if ((spot->line.file ?: files[function->number]) != file) {
			file = spot->line.file ?: files[function->number];
			put_file(export, "fi", file);
		}
		if (called) {
			const struct function *callee = places->functions->pdata[called - 1];

			put_function(export, (const char *const[]){ "cob", "cfi", "cfn" }, callee,
				     files[called - 1]);
			/* An inlined function has none, but readers would then take its cost for
			 * the caller's own. */
			fprintf(export->out, "calls=%" PRIu64 " %u\n", MAX(sums[SUM_COUNT], 1),
				callee->home.number);
		}
		fprintf(export->out, "%u", spot->line.number);
		put_costs(export, sums);
	}
}

void write_callgrind(const struct calls *calls, FILE *out)
{
	struct export export = { .calls = calls, .out = out };

	fputs("# callgrind format\nversion: 1\ncreator: vpmu\npositions: line\nevents:", out);
	for (unsigned int i = 0; i < calls->info->event_count; i++) {
		g_autofree char *name = g_strdup(calls->info->events[i].name);

		fprintf(out, " %s", g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_'));
	}
	fputs("\nsummary:", out);
	put_costs(&export, calls->totals);
	for (int kind = 0; kind < NAME_KINDS; kind++)
		export.numbers[kind] = g_hash_table_new(NULL, NULL);
	pairs_init(&export.entries, calls->tree.width);
	add_entries(&export);
	put_entries(&export);
	fputs("\ntotals:", out);
	put_costs(&export, calls->totals);
	pairs_clear(&export.entries);
	for (int kind = 0; kind < NAME_KINDS; kind++)
		g_hash_table_unref(export.numbers[kind]);
}
