/* SPDX-License-Identifier: MIT */
/*
 * A profile that is small enough to keep in a baseline. Each event is charged to the innermost
 * function of the project's own that was running or calling, and to its line.
 */
#ifndef BENCH_CHARGES_H
#define BENCH_CHARGES_H

#include "base/json.h"
#include "measure/sampling-state.h"

/* For a profile of one event, after sampling_prepare(). It sets the sink. */
struct charges *charges_new(struct sampling *sampling);

/* The heaviest functions and lines of a region, or of all for NULL, scaled to that total. */
json_object *charges_profile(const struct charges *charges, const struct region *region,
			     uint64_t total);

#endif
