// SPDX-License-Identifier: MIT
#include "sources/channel.h"

uint64_t channel_total(struct vpmu_host_source *source, const struct channel *channel)
{
	if (channel->meter == NO_METER)
		return 0;
	return source->backend->read_meter(source, channel->meter) + channel->offset;
}

uint64_t channel_distance(struct vpmu_host_source *source, const struct channel *channel)
{
	uint64_t distance = channel->deadline - channel_total(source, channel);

	return distance > INT64_MAX ? 0 : distance;
}

uint64_t source_distance(struct vpmu_host_source *source, int meter)
{
	uint64_t nearest = NO_DEADLINE;
	const struct channel *channel;

	for_each_channel(channel, source, source->armed) {
		if (channel->meter == meter) {
			uint64_t distance = channel_distance(source, channel);

			nearest = distance < nearest ? distance : nearest;
		}
	}
	return nearest;
}

bool source_serves_guest(const struct vpmu_host_source *source)
{
	const struct channel *channel;

	for_each_channel(channel, source, source->open) {
		if (!channel->request.yields)
			return true;
	}
	return false;
}

/* A PMU keeps a deadline on each counter that counts, and on none that is held. */
bool source_fall_short(struct vpmu_host_source *source, int meter)
{
	struct channel *channel;
	bool counting = false;

	for_each_channel(channel, source, source->open) {
		if (channel->meter != meter)
			continue;
		channel->fell_short = true;
		counting |=
			!channel->request.yields && (source->armed & channel_bit(source, channel));
	}
	return counting;
}
