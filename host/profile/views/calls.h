/* SPDX-License-Identifier: MIT */
/* A profile added up, by thread and by path of calls. All the views are made from this. */
#ifndef PROFILE_VIEWS_CALLS_H
#define PROFILE_VIEWS_CALLS_H

#include "profile/profile.h"
#include "profile/views/filter.h"
#include "profile/views/tree.h"

struct thread {
	struct task task;
	const char *process; /* the name of its process's first thread, once all is added up */
};

/* The sums of a node. A tally has the reasons after them, if there are any. */
enum {
	SUM_COUNT, /* of samples, or in an exact profile of calls */
	SUM_EVENTS,
};

struct calls {
	struct code *code;
	const struct profile_info *info;
	const struct filter *filter; /* or NULL */
	struct places places;
	GArray *threads;
	GStringChunk *task_names;

	struct pairs tree; /* the root's children have threads for labels, and the rest spots */
	struct pairs tallies; /* each is a thread and a site */
	uint64_t totals[SUM_EVENTS + MAX_PROFILE_EVENTS]; /* once all is added up */
	uint64_t unfiltered[MAX_PROFILE_EVENTS], unfiltered_samples;
};

/* The arguments must outlast it, and the code serves no other. @filter is optional. */
struct calls *calls_new(struct code *code, const struct profile_info *info,
			const struct filter *filter, bool shows_inlined);
void calls_free(struct calls *calls);

/* Works out the totals, and empties the threads that the filter leaves out. */
void calls_sum_up(struct calls *calls);

static inline const struct thread *calls_thread(const struct calls *calls, uint32_t number)
{
	return &g_array_index(calls->threads, struct thread, number);
}

/* NULL for the root, and for a thread. */
static inline const struct spot *calls_spot(const struct calls *calls, uint32_t node)
{
	return tree_parent(&calls->tree, node) ?
		       places_spot(&calls->places, tree_label(&calls->tree, node)) :
		       NULL;
}

/* NULL if the profile has none. */
static inline const uint64_t *calls_reasons(const struct calls *calls, uint32_t tally)
{
	return calls->tallies.width > calls->tree.width ?
		       pairs_sums(&calls->tallies, tally) + calls->tree.width :
		       NULL;
}

/* The thread of each node. Release it with g_free(). */
uint32_t *calls_threads_of_nodes(const struct calls *calls);

/* What the profile is of, for that event, in one plain line. */
char *calls_title(const struct calls *calls, unsigned int event);

#endif
