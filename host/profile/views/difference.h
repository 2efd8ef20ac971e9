/* SPDX-License-Identifier: MIT */
/* What has changed between two profiles of an event. Code is matched by name and text. */
#ifndef PROFILE_VIEWS_DIFFERENCE_H
#define PROFILE_VIEWS_DIFFERENCE_H

#include "profile/views/calls.h"
#include "profile/views/change.h"

/* A sampled change must be so many standard errors, too. */
#define LEAST_ERRORS 4

struct changes {
	GArray *shown; /* the largest first */
	guint hidden; /* that are below the floor */
};

struct difference {
	uint64_t floor;
	struct changes functions, lines;
	guint unmatched; /* functions whose lines may have changed, but cannot be paired */
};

/* The floor is that share of the larger total. */
struct difference difference_of(struct calls *const calls[SIDES], const unsigned int events[SIDES],
				double floor_percent);
void difference_clear(struct difference *difference);

#endif
