/* SPDX-License-Identifier: MIT */
/* A profile's weight, in groups, with the heaviest first. */
#ifndef PROFILE_VIEWS_RANKING_H
#define PROFILE_VIEWS_RANKING_H

#include "profile/views/calls.h"

enum key {
	KEY_PROCESS,
	KEY_THREAD,
	KEY_OBJECT,
	KEY_FUNCTION,
	KEY_LINE,
	KEYS
};

enum relation {
	EVERYTHING,
	CALLERS, /* the function's weight, by who called it */
	CALLEES, /* the weight of its calls, by what they called */
};

struct grouping {
	unsigned int event;
	unsigned int key_count;
	enum key keys[KEYS];
	bool by_total; /* and not by a row's own weight */
	enum relation relation;
	const struct function *function; /* for any but EVERYTHING */
};

#define BY_FUNCTION .key_count = 2, .keys = { KEY_OBJECT, KEY_FUNCTION }
#define BY_LINE .key_count = 2, .keys = { KEY_FUNCTION, KEY_LINE }

struct row {
	/* One of each that it has. Only what the keys name is the same for all. */
	const struct thread *thread;
	const struct spot *spot;
	uint64_t self, total; /* of the event; the second includes what was called */
	const uint64_t *sums; /* as a tally's */
};

struct ranking {
	const struct calls *calls;
	struct grouping grouping;
	GArray *rows; /* those with any weight */
	bool has_reasons;
	struct pairs groups;
};

struct ranking *ranking_new(const struct calls *calls, struct grouping grouping);
void ranking_free(struct ranking *ranking);
void ranking_sort(struct ranking *ranking, bool by_total);

static inline const struct row *ranking_row(const struct ranking *ranking, guint index)
{
	return &g_array_index(ranking->rows, struct row, index);
}

static inline const uint64_t *row_reasons(const struct ranking *ranking, const struct row *row)
{
	return row->sums + ranking->calls->tree.width;
}

/* Of a weight, among all of the event's. */
double ranking_percent(const struct ranking *ranking, uint64_t weight);

#endif
