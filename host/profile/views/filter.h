/* SPDX-License-Identifier: MIT */
/* The part of a profile to show. It must match one text of each list that has any. */
#ifndef PROFILE_VIEWS_FILTER_H
#define PROFILE_VIEWS_FILTER_H

#include "profile/views/places.h"

struct filter {
	GPtrArray *processes, *threads; /* ids or names */
	GPtrArray *objects; /* paths, or their last parts */
	GArray *lines;
};

void filter_init(struct filter *filter);

/* Takes FILE, FILE:LINE or FILE:FIRST-LAST. */
bool filter_add_lines(struct filter *filter, const char *text, GError **error);

bool filter_takes_id(const GPtrArray *wanted, uint32_t id, const char *name);
/* A line counts if the instruction is in it, or in what was inlined there. */
bool filter_takes_site(const struct filter *filter, const struct places *places,
		       const struct site *site);

#endif
