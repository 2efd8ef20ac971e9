/* SPDX-License-Identifier: MIT */
/* The two buffers in guest memory to which IA32_DS_AREA leads. Nothing there is trusted. */
#ifndef VPMU_MODELS_X86_DEBUG_STORE_H
#define VPMU_MODELS_X86_DEBUG_STORE_H

#include "models/x86/intel-registers.h"

#define DS_BTS 0x00
#define DS_PEBS 0x20

/* As it lies in memory, from its offset in the area on. */
enum ds_word {
	DS_BASE,
	DS_INDEX,
	DS_MAXIMUM,
	DS_THRESHOLD,
	DS_RELOAD0, /* PEBS only: one for each counter that can leave records */
};

struct ds_buffer {
	uint64_t address; /* of its words */
	uint64_t words[DS_RELOAD0 + MAX_GENERAL_COUNTERS + MAX_FIXED_COUNTERS];
};

/* Reads the buffer at DS_BTS or DS_PEBS. Fails if the area is out of reach. */
bool ds_open(const struct vpmu *pmu, unsigned int offset, unsigned int reloads,
	     struct ds_buffer *buffer);

/*
 * Stores a record of @count words and moves the index: in a ring, back to the base if no other
 * will fit. Fails if the record is out of bounds or out of reach.
 */
bool ds_append(const struct vpmu *pmu, struct ds_buffer *buffer, const uint64_t *record,
	       size_t count, bool is_ring);

static inline bool ds_at_threshold(const struct ds_buffer *buffer)
{
	return buffer->words[DS_INDEX] >= buffer->words[DS_THRESHOLD];
}

#endif
