/* SPDX-License-Identifier: MIT */
/* Turns the messages of the monitor's census into an exact profile. */
#ifndef MEASURE_CENSUS_H
#define MEASURE_CENSUS_H

#include "measure/scope.h"
#include "profile/profile.h"

/* The flags of struct control_start that its events need. Marks the one that has reasons. */
uint32_t census_flags(const struct control_start *start, uint32_t cycle_ticks,
		      struct profile_info *info);

/* All the arguments must outlast it. */
struct census_client *census_client_new(struct code *code, const struct control_start *start,
					uint32_t cycle_ticks, struct scope *scope,
					const struct profile_info *info,
					const struct profile_sink *sink);

/* All that a process has mapped from now on, in ascending order. Takes a reference. */
void census_client_set_maps(struct census_client *census, uint32_t pid, GArray *maps);

/* For CONTROL_TAG, CONTROL_CALLS and CONTROL_RUNS. Returns false for a senseless one. */
bool census_client_take(struct census_client *census, enum control_type type, const void *payload,
			size_t size);

/* Of an event, so far. */
uint64_t census_client_total(const struct census_client *census, unsigned int event);

#endif
