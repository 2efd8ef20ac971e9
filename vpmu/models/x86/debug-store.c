// SPDX-License-Identifier: MIT
#include "models/x86/debug-store.h"

bool ds_open(const struct vpmu *pmu, unsigned int offset, unsigned int reloads,
	     struct ds_buffer *buffer)
{
	buffer->address = pmu->controls[INTEL_DS_AREA] + offset;
	return pmu->recorder.read(pmu->config.opaque, buffer->address, buffer->words,
				  DS_RELOAD0 + reloads);
}

static bool fits(const struct ds_buffer *buffer, uint64_t address, size_t size)
{
	uint64_t maximum = buffer->words[DS_MAXIMUM];

	return address >= buffer->words[DS_BASE] && address <= maximum && maximum - address >= size;
}

bool ds_append(const struct vpmu *pmu, struct ds_buffer *buffer, const uint64_t *record,
	       size_t count, bool is_ring)
{
	size_t size = count * sizeof(*record);
	uint64_t index = buffer->words[DS_INDEX];

	/* A driver may hand over a ring that is just full. */
	if (is_ring && !fits(buffer, index, size))
		index = buffer->words[DS_BASE];
	if (!fits(buffer, index, size) ||
	    !pmu->recorder.write(pmu->config.opaque, index, record, count))
		return false;
	index += size;
	if (is_ring && !fits(buffer, index, size))
		index = buffer->words[DS_BASE];
	buffer->words[DS_INDEX] = index;
	return pmu->recorder.write(pmu->config.opaque, buffer->address + DS_INDEX * sizeof(index),
				   &index, 1);
}
