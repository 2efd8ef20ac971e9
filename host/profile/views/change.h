/* SPDX-License-Identifier: MIT */
/* The same function or line in two profiles. */
#ifndef PROFILE_VIEWS_CHANGE_H
#define PROFILE_VIEWS_CHANGE_H

#include "profile/views/places.h"

enum side {
	OLD,
	NEW,
	SIDES
};

/* Without what it calls. */
struct change {
	const struct spot *spots[SIDES]; /* NULL on a side that lacks it */
	uint64_t weights[SIDES];
};

static inline void change_add(struct change *change, const struct change *more)
{
	for (int side = OLD; side < SIDES; side++) {
		change->spots[side] = change->spots[side] ?: more->spots[side];
		change->weights[side] += more->weights[side];
	}
}

static inline uint64_t change_size(const struct change *change)
{
	return MAX(change->weights[OLD], change->weights[NEW]) -
	       MIN(change->weights[OLD], change->weights[NEW]);
}

/* As "+1.25%", or "new". */
static inline char *growth_of(uint64_t old, uint64_t new)
{
	return old ? g_strdup_printf("%+.2f%%", 100 * ((double)new - (double)old) / (double)old) :
		     g_strdup("new");
}

/* As it is now, unless it has gone. */
static inline const struct spot *change_spot(const struct change *change)
{
	return change->spots[NEW] ?: change->spots[OLD];
}

#endif
