/* SPDX-License-Identifier: MIT */
/* Paths of calls by function, and not by line: of one profile, or of two to be compared. */
#ifndef PROFILE_VIEWS_FLAME_H
#define PROFILE_VIEWS_FLAME_H

#include <stdio.h>
#include "profile/views/calls.h"

/* The sums of a node. */
enum flame_side {
	FLAME_NEW,
	FLAME_OLD, /* only if it compares */
};

struct flame_label {
	char *name;
	const struct function *function; /* one that has it; NULL for the name of threads */
};

struct flame {
	bool compares;
	struct pairs tree;
	GArray *labels;
	GHashTable *by_name;
};

/* One that compares goes by the names that last across builds, and has no threads. */
struct flame *flame_new(bool compares);
void flame_free(struct flame *flame);

/* The profile must outlast it. */
void flame_add(struct flame *flame, const struct calls *calls, unsigned int event,
	       enum flame_side side);

static inline const struct flame_label *flame_label(const struct flame *flame, uint32_t node)
{
	return &g_array_index(flame->labels, struct flame_label, tree_label(&flame->tree, node));
}

/* A line for each path: its names, joined by semicolons, and its weight. */
void write_folded(const struct flame *flame, FILE *out);

#endif
