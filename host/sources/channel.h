/* SPDX-License-Identifier: MIT */
/* A channel's total and deadline, from its meter. */
#ifndef VPMU_SOURCES_CHANNEL_H
#define VPMU_SOURCES_CHANNEL_H

#include "sources/backend.h"

static inline struct channel *channels_end(struct vpmu_host_source *source)
{
	return source->channels + MAX_CHANNELS;
}

uint64_t channel_total(struct vpmu_host_source *source, const struct channel *channel);

/* 0 once the deadline has passed. */
uint64_t channel_distance(struct vpmu_host_source *source, const struct channel *channel);

/* How far the meter is from the nearest deadline of its channels, or NO_DEADLINE. */
uint64_t source_distance(struct vpmu_host_source *source, int meter);

#endif
