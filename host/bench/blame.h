/* SPDX-License-Identifier: MIT */
/* What has grown from one profile of charges.h to the next. */
#ifndef BENCH_BLAME_H
#define BENCH_BLAME_H

#include "base/json.h"

/* Takes out what only the latest profile needs, which includes its lines' texts. */
void profile_prepare_to_store(json_object *profile);

/* The strings are plain, and belong to the newer profile. */
struct suspect {
	const char *function;
	const char *place, *text; /* of one of its lines; NULL for the function as a whole */
	uint64_t before, now;
};

/* The functions that have grown most, each followed by its lines that have. */
GArray *blame(const json_object *before, const json_object *now, uint64_t rise);

#endif
