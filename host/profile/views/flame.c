// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "profile/views/flame.h"
#include "profile/views/short-name.h"

static void clear_label(gpointer label)
{
	g_free(((struct flame_label *)label)->name);
}

struct flame *flame_new(bool compares)
{
	struct flame *flame = g_new0(struct flame, 1);

	flame->compares = compares;
	pairs_init(&flame->tree, 1 + compares);
	flame->labels = g_array_new(FALSE, FALSE, sizeof(struct flame_label));
	g_array_set_clear_func(flame->labels, clear_label);
	flame->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	return flame;
}

void flame_free(struct flame *flame)
{
	g_hash_table_unref(flame->by_name);
	g_array_unref(flame->labels);
	pairs_clear(&flame->tree);
	g_free(flame);
}

static uint32_t add_label(struct flame *flame, const char *name, const struct function *function)
{
	struct flame_label label = { g_strdup(name), function };

	return g_array_append_val(flame->labels, label)->len - 1;
}

static uint32_t shared_label(struct flame *flame, const char *name, const struct function *function)
{
	gpointer number;

	if (!g_hash_table_lookup_extended(flame->by_name, name, NULL, &number)) {
		number = GUINT_TO_POINTER(add_label(flame, name, function));
		g_hash_table_insert(
			flame->by_name,
			g_array_index(flame->labels, struct flame_label, GPOINTER_TO_UINT(number))
				.name,
			number);
	}
	return GPOINTER_TO_UINT(number);
}

static uint32_t *label_functions(struct flame *flame, const GPtrArray *functions)
{
	uint32_t *labels = g_new0(uint32_t, functions->len + 1);

	for (guint i = 0; i < functions->len; i++) {
		const struct function *function = functions->pdata[i];
		g_autofree char *lasting =
			flame->compares ? name_across_builds(function->name) : NULL;

		labels[i] = lasting ? shared_label(flame, lasting, function) :
				      add_label(flame, function->name, function);
	}
	return labels;
}

void flame_add(struct flame *flame, const struct calls *calls, unsigned int event,
	       enum flame_side side)
{
	const struct pairs *tree = &calls->tree;
	g_autofree uint32_t *labels = label_functions(flame, calls->places.functions);
	g_autofree uint32_t *ours = g_new0(uint32_t, tree->count);

	for (uint32_t node = 1; node < tree->count; node++) {
		const struct spot *spot = calls_spot(calls, node);

		if (spot)
			ours[node] = pairs_number(&flame->tree, ours[tree_parent(tree, node)],
						  labels[spot->function->number]);
		else if (!flame->compares)
			ours[node] = pairs_number(
				&flame->tree, 0,
				shared_label(flame,
					     calls_thread(calls, tree_label(tree, node))->task.name,
					     NULL));
		pairs_sums(&flame->tree, ours[node])[side] +=
			pairs_sums(tree, node)[SUM_EVENTS + event];
	}
}

void write_folded(const struct flame *flame, FILE *out)
{
	g_autoptr(GPtrArray) path = g_ptr_array_new();

	for (uint32_t leaf = 1; leaf < flame->tree.count; leaf++) {
		if (!*pairs_sums(&flame->tree, leaf))
			continue;
		for (uint32_t node = leaf; node; node = tree_parent(&flame->tree, node))
			g_ptr_array_add(path, flame_label(flame, node)->name);
		while (path->len) {
			for (const char *c = g_ptr_array_remove_index(path, path->len - 1); *c; c++)
				putc_unlocked(*c == ';' ? ':' : *c, out);
			putc_unlocked(path->len ? ';' : ' ', out);
		}
		fprintf(out, "%" PRIu64 "\n", *pairs_sums(&flame->tree, leaf));
	}
}
