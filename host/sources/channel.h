/* SPDX-License-Identifier: MIT */
/* A channel's total and deadline, from its meter. */
#ifndef VPMU_SOURCES_CHANNEL_H
#define VPMU_SOURCES_CHANNEL_H

#include "sources/backend.h"

/* Works on a copy of @mask, which has a bit for each channel. */
#define for_each_channel(channel, source, mask) \
	for (uint32_t rest_ = (mask);           \
	     rest_ && ((channel) = &(source)->channels[__builtin_ctz(rest_)]); rest_ &= rest_ - 1)

static inline uint32_t channel_bit(const struct vpmu_host_source *source,
				   const struct channel *channel)
{
	return UINT32_C(1) << (channel - source->channels);
}

static inline void note_moved_deadline(struct vpmu_host_source *source, int meter)
{
	if (meter != NO_METER)
		source->deadlines_moved |= UINT32_C(1) << meter;
}

uint64_t channel_total(struct vpmu_host_source *source, const struct channel *channel);

/* 0 once the deadline has passed. */
uint64_t channel_distance(struct vpmu_host_source *source, const struct channel *channel);

/* How far the meter is from the nearest deadline of its channels, or NO_DEADLINE. */
uint64_t source_distance(struct vpmu_host_source *source, int meter);

/* Whether the guest has a counter enabled. */
bool source_serves_guest(const struct vpmu_host_source *source);

/* Marks the channels of a meter that has missed events. Returns whether the guest's were counting.
 */
bool source_fall_short(struct vpmu_host_source *source, int meter);

#endif
