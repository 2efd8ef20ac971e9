/* SPDX-License-Identifier: MIT */
/* The caches, TLBs and prefetchers: where a line is found, and when it arrives. */
#ifndef VPMU_TIMING_MEMORY_H
#define VPMU_TIMING_MEMORY_H

#include "timing/cache.h"

#define LEVELS (VPMU_FOUND_MEMORY + 1)
#define STREAM_BITS 8
#define STRIDE_BITS 7
#define BUSY_SETS 512
#define HUGE_REGIONS 16384

struct request {
	uint64_t address; /* with its space */
	uint64_t pc;
	enum vpmu_use use;
	bool streams; /* it is part of a string, whose lines are known in advance */
	bool is_hint; /* software's prefetch, which no event counts */
	ticks dispatched, start;
};

struct response {
	ticks start; /* once it is translated */
	ticks ready; /* or 0, if the line has long been there */
	enum vpmu_found source; /* even if a prefetcher brought it nearer */
	enum vpmu_found found;
	enum vpmu_translated translated;
};

/* A line that a prefetcher expects next. */
struct stream {
	uint64_t line;
	ticks arrived; /* the line before */
	unsigned int length; /* so far */
	bool skips; /* lines */
};

struct memory {
	uint64_t space; /* in bits that a user's address leaves 0, and a kernel's 1 */
	uint64_t line_mask, hashed_mask;
	uint64_t seals; /* so far */
	uint8_t line_shift, page_shift, huge_shift;

	ticks latency[LEVELS], interval[LEVELS];
	ticks buffered_pace[LEVELS]; /* between lines, when all the fill buffers are in use */
	ticks same_set[LEVELS], crowded_store;
	ticks from_tlb2, tlb2_interval;
	ticks walk, walk_intervals[LEVELS];

	ticks busy_until[LEVELS]; /* each level's path to the core */
	ticks tlb2_busy_until, walkers_busy_until;
	ticks stores_ready; /* when the lines of all stores so far have arrived */
	ticks set_busy_until[BUSY_SETS]; /* of L1 for data */
	ticks fills[MAX_FILL_BUFFERS]; /* when each buffer is free, in the order of use */
	size_t fill_count, next_fill;

	struct stream streams[1 << STREAM_BITS];
	struct stride {
		uint64_t address;
		int64_t step;
	} strides[1 << STRIDE_BITS]; /* by instruction */

	uint64_t huge_regions[HUGE_REGIONS]; /* of users */

	ticks foreign_pace; /* between the lines that other cores put into a set of L3; or 0 */
	uint32_t *foreign_lines; /* so far, by set */

	struct outer_level l2, l3, tlb2;
	struct first_level dtlb, l1d, itlb, l1i;
};

/* It must start as all zeroes, and be emptied before its use. */
bool memory_init(struct memory *m, const struct settings *core);
void memory_release(struct memory *m);
void memory_empty(struct memory *m, const struct settings *core);

INLINE bool is_kernels(uint64_t address)
{
	return address >> 63;
}

uint64_t space_bits(uint64_t number);
void memory_set_space(struct memory *m, uint64_t number);

/* These two take an address with its space. */
bool memory_is_huge(const struct memory *m, uint64_t address);
void memory_map(struct memory *m, uint64_t address, bool huge);

/* Lines are seldom of another size, and a constant is quicker. */
INLINE uint64_t line_hint(uint64_t address)
{
	return address / 64;
}

/* The short cut, for an address without its space. One test covers both the cache and the TLB. */
INLINE bool memory_hits(struct memory *m, struct first_level *cache, uint64_t address, ticks now,
			ticks *ready)
{
	struct entry *entry = *first_level_hint(cache, line_hint(address));
	struct entry *page = entry->page;

	if ((address & m->line_mask) + page->seal != entry->sealed_key)
		return false;
	entry->used = page->used = now;
	*ready = entry->ready;
	return true;
}

/* Adds any misses to @counts, by event. */
struct response memory_access(struct memory *m, const struct request *request, uint64_t *counts);

#endif
