/* SPDX-License-Identifier: MIT */
/* Zeroed memory for the most that a table may hold. Only what is touched costs anything. */
#ifndef MONITOR_RESERVE_H
#define MONITOR_RESERVE_H

#include <stddef.h>
#include <sys/mman.h>

/* Returns NULL on failure. */
static inline void *reserve(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	/* The tables are read at random, and would miss the host's TLB each time. */
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

static inline void unreserve(void *memory, size_t size)
{
	if (memory)
		munmap(memory, size);
}

#endif
