// SPDX-License-Identifier: MIT
#include "base/compare.h"
#include "profile/views/ranking.h"

static bool has_key(const struct grouping *grouping, enum key key)
{
	for (unsigned int i = 0; i < grouping->key_count; i++)
		if (grouping->keys[i] == key)
			return true;
	return false;
}

/* Each of these two gives the first that is the same as far as the keys go. */
static uint32_t *group_threads(const struct calls *calls, const struct grouping *grouping)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	uint32_t *groups = g_new0(uint32_t, calls->threads->len + 1);

	for (guint i = 0; i < calls->threads->len; i++) {
		const struct thread *thread = calls_thread(calls, i);
		g_autofree char *key = NULL;

		if (has_key(grouping, KEY_THREAD)) {
			groups[i] = i;
		} else if (has_key(grouping, KEY_PROCESS)) {
			key = g_strdup_printf("%u %s", thread->task.pid, thread->process);
			if (!g_hash_table_contains(firsts, key))
				g_hash_table_insert(firsts, g_strdup(key), GUINT_TO_POINTER(i));
			groups[i] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, key));
		}
	}
	return groups;
}

static guint hash_key(gconstpointer key)
{
	const gconstpointer *parts = key;

	return g_direct_hash(parts[0]) * 31 + g_direct_hash(parts[1]) + g_direct_hash(parts[2]) * 7;
}

static gboolean same_key(gconstpointer first, gconstpointer second)
{
	return !memcmp(first, second, 3 * sizeof(gpointer));
}

static uint32_t *group_spots(const struct places *places, const struct grouping *grouping)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	uint32_t *groups = g_new0(uint32_t, places->spots->len + 1);

	for (guint i = 0; i < places->spots->len; i++) {
		const struct spot *spot = places_spot(places, i);
		gconstpointer key[3] = { NULL };

		if (has_key(grouping, KEY_FUNCTION))
			key[0] = spot->function;
		else if (has_key(grouping, KEY_OBJECT))
			key[0] = spot->function->object;
		if (has_key(grouping, KEY_LINE)) {
			key[1] = spot->line.file;
			key[2] = GUINT_TO_POINTER(spot->line.number);
		}
		if (!g_hash_table_contains(firsts, key))
			g_hash_table_insert(firsts, g_memdup2(key, sizeof(key)),
					    GUINT_TO_POINTER(i));
		groups[i] = GPOINTER_TO_UINT(g_hash_table_lookup(firsts, key));
	}
	return groups;
}

/* The node whose spot says which row this one belongs to; or 0 if it belongs to none. */
static uint32_t deciding_node(const struct ranking *ranking, uint32_t node)
{
	const struct calls *calls = ranking->calls;
	const struct grouping *grouping = &ranking->grouping;
	uint32_t parent = tree_parent(&calls->tree, node);

	if (!parent || grouping->relation == EVERYTHING)
		return parent ? node : 0;
	if (!calls_spot(calls, parent))
		return 0;
	if (grouping->relation == CALLERS)
		return calls_spot(calls, node)->function == grouping->function ? parent : 0;
	return calls_spot(calls, parent)->function == grouping->function ? node : 0;
}

/* A group's last sum is its total. */
static void add_nodes(struct ranking *ranking, const uint32_t *threads, const uint32_t *spots)
{
	const struct pairs *tree = &ranking->calls->tree;
	g_autofree uint32_t *owners = calls_threads_of_nodes(ranking->calls);
	g_autofree uint32_t *groups = g_new0(uint32_t, tree->count);
	g_autofree uint64_t *totals = tree_totals(tree, SUM_EVENTS + ranking->grouping.event);
	g_autofree bool *outermost = NULL;

	for (uint32_t node = 1; node < tree->count; node++) {
		uint32_t deciding = deciding_node(ranking, node);

		if (deciding)
			groups[node] = pairs_number(&ranking->groups, threads[owners[node]],
						    spots[tree_label(tree, deciding)]);
	}
	outermost = tree_outermost(tree, groups, ranking->groups.count);
	for (uint32_t node = 1; node < tree->count; node++) {
		uint64_t *sums = pairs_sums(&ranking->groups, groups[node]);

		add_sums(sums, pairs_sums(tree, node), tree->width);
		sums[ranking->groups.width - 1] += outermost[node] ? totals[node] : 0;
	}
}

static void add_reasons(struct ranking *ranking, const uint32_t *threads, const uint32_t *spots)
{
	const struct calls *calls = ranking->calls;

	for (uint32_t tally = 1; tally < calls->tallies.count; tally++) {
		struct pair pair = calls->tallies.list[tally];
		uint32_t spot = site_innermost(calls->places.sites->pdata[pair.second]);
		uint32_t group = pairs_number(&ranking->groups, threads[pair.first], spots[spot]);

		add_sums(pairs_sums(&ranking->groups, group) + calls->tree.width,
			 calls_reasons(calls, tally), VPMU_REASONS);
	}
}

static int by_weight(gconstpointer first, gconstpointer second, gpointer grouping)
{
	const struct row *a = first, *b = second;
	bool by_total = ((const struct grouping *)grouping)->by_total;

	return (by_total ? COMPARE(b->total, a->total) : 0) ?:
		       COMPARE(b->self, a->self)	    ?:
		       COMPARE(b->total, a->total)	    ?:
		       strcmp(a->spot->function->name, b->spot->function->name);
}

void ranking_sort(struct ranking *ranking, bool by_total)
{
	ranking->grouping.by_total = by_total;
	g_array_sort_with_data(ranking->rows, by_weight, &ranking->grouping);
}

struct ranking *ranking_new(const struct calls *calls, struct grouping grouping)
{
	g_autofree uint32_t *threads = group_threads(calls, &grouping);
	g_autofree uint32_t *spots = group_spots(&calls->places, &grouping);
	struct ranking *ranking = g_new0(struct ranking, 1);
	struct pairs *groups = &ranking->groups;

	ranking->calls = calls;
	ranking->grouping = grouping;
	ranking->rows = g_array_new(FALSE, FALSE, sizeof(struct row));
	ranking->has_reasons = profile_has_reasons(calls->info) && grouping.relation == EVERYTHING;
	pairs_init(groups, calls->tallies.width + 1);
	add_nodes(ranking, threads, spots);
	if (ranking->has_reasons)
		add_reasons(ranking, threads, spots);
	for (uint32_t group = 1; group < groups->count; group++) {
		const uint64_t *sums = pairs_sums(groups, group);
		struct row row = { calls_thread(calls, groups->list[group].first),
				   places_spot(&calls->places, groups->list[group].second),
				   sums[SUM_EVENTS + grouping.event], sums[groups->width - 1],
				   sums };

		if (row.total)
			g_array_append_val(ranking->rows, row);
	}
	ranking_sort(ranking, grouping.by_total);
	return ranking;
}

void ranking_free(struct ranking *ranking)
{
	pairs_clear(&ranking->groups);
	g_array_unref(ranking->rows);
	g_free(ranking);
}

double ranking_percent(const struct ranking *ranking, uint64_t weight)
{
	uint64_t all = ranking->calls->totals[SUM_EVENTS + ranking->grouping.event];

	return 100 * (double)weight / (double)MAX(all, 1);
}
