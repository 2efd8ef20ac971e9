// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include "profile/views/calls.h"

struct calls *calls_new(struct code *code, const struct profile_info *info,
			const struct filter *filter, bool shows_inlined)
{
	struct calls *calls = g_new0(struct calls, 1);

	calls->code = code;
	calls->info = info;
	calls->filter = filter;
	places_init(&calls->places, shows_inlined);
	calls->threads = g_array_new(FALSE, FALSE, sizeof(struct thread));
	calls->task_names = g_string_chunk_new(4096);
	pairs_init(&calls->tree, SUM_EVENTS + info->event_count);
	pairs_init(&calls->tallies, SUM_EVENTS + profile_amounts(info));
	return calls;
}

void calls_free(struct calls *calls)
{
	pairs_clear(&calls->tallies);
	pairs_clear(&calls->tree);
	g_string_chunk_free(calls->task_names);
	g_array_unref(calls->threads);
	places_clear(&calls->places);
	g_free(calls);
}

/* An exec changes it, so a thread takes the latest that came before it, or else the first. */
static void name_processes(struct calls *calls)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);

	for (int pass = 0; pass < 2; pass++) {
		for (guint i = 0; i < calls->threads->len; i++) {
			guint number = pass ? i : calls->threads->len - 1 - i;
			struct thread *thread =
				&g_array_index(calls->threads, struct thread, number);
			gpointer pid = GUINT_TO_POINTER(thread->task.pid);

			if (thread->task.pid == thread->task.tid)
				g_hash_table_insert(names, pid, (char *)thread->task.name);
			thread->process = g_hash_table_lookup(names, pid) ?: thread->task.name;
		}
	}
}

static bool takes_thread(const struct filter *filter, const struct thread *thread)
{
	return !filter || (filter_takes_id(filter->processes, thread->task.pid, thread->process) &&
			   filter_takes_id(filter->threads, thread->task.tid, thread->task.name));
}

uint32_t *calls_threads_of_nodes(const struct calls *calls)
{
	const struct pairs *tree = &calls->tree;
	uint32_t *threads = g_new0(uint32_t, tree->count);

	for (uint32_t node = 1; node < tree->count; node++)
		threads[node] = tree_parent(tree, node) ? threads[tree_parent(tree, node)] :
							  tree_label(tree, node);
	return threads;
}

/* Only now are the processes' names known. */
void calls_sum_up(struct calls *calls)
{
	g_autofree uint32_t *threads = calls_threads_of_nodes(calls);
	g_autofree bool *taken = g_new0(bool, calls->threads->len + 1);
	struct pairs *tree = &calls->tree, *tallies = &calls->tallies;

	name_processes(calls);
	for (guint i = 0; i < calls->threads->len; i++)
		taken[i] = takes_thread(calls->filter, calls_thread(calls, i));
	memset(calls->totals, 0, sizeof(calls->totals));
	for (uint32_t node = 1; node < tree->count; node++) {
		if (!taken[threads[node]])
			memset(pairs_sums(tree, node), 0, tree->width * sizeof(uint64_t));
		add_sums(calls->totals, pairs_sums(tree, node), tree->width);
	}
	for (uint32_t tally = 1; tally < tallies->count; tally++)
		if (!taken[tallies->list[tally].first])
			memset(pairs_sums(tallies, tally), 0, tallies->width * sizeof(uint64_t));
}

char *calls_title(const struct calls *calls, unsigned int event)
{
	const struct profile_info *info = calls->info;
	const char *name = info->events[event].name;
	const char *fidelity = vpmu_fidelity_name(info->events[event].fidelity);
	uint64_t weight = calls->totals[SUM_EVENTS + event], all = calls->unfiltered[event];
	GString *title = g_string_new(NULL);

	if (info->is_exact)
		g_string_printf(title, "%" PRIu64 " %s (%s), all counted%s", weight, name, fidelity,
				info->lacks_callers ? "; some lack their outer callers" : "");
	else
		g_string_printf(title,
				"%" PRIu64 " samples of %s (%s), for %" PRIu64 " events; %" PRIu64
				" lost",
				calls->totals[SUM_COUNT], name, fidelity, weight, info->lost);
	if (weight != all)
		g_string_append_printf(title, "; the filter leaves these %.2f%% of all",
				       100 * (double)weight / (double)all);
	return g_string_free(title, FALSE);
}
