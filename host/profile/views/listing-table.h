/* SPDX-License-Identifier: MIT */
/* Listings as annotate and the page show them. A gap has a row of its own. */
#ifndef PROFILE_VIEWS_LISTING_TABLE_H
#define PROFILE_VIEWS_LISTING_TABLE_H

#include "profile/views/annotation.h"
#include "profile/views/table.h"

/* Shares are of @whole, the function's weight with all that it calls. */
struct table *listing_table(const struct annotator *annotator, const struct listing *listing,
			    bool is_source, uint64_t whole);

/* The words above it. */
char *listing_caption(const struct listing *listing, bool is_source,
		      const struct function *function);

#endif
