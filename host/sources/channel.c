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

	for (struct channel *channel = source->channels; channel < channels_end(source);
	     channel++) {
		if (channel->armed && channel->meter == meter) {
			uint64_t distance = channel_distance(source, channel);

			nearest = distance < nearest ? distance : nearest;
		}
	}
	return nearest;
}
