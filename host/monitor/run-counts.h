/* SPDX-License-Identifier: MIT */
/* How often each block has run on each path, since the client last got the counts. */
#ifndef MONITOR_RUN_COUNTS_H
#define MONITOR_RUN_COUNTS_H

#include "monitor/call-paths.h"
#include "monitor/send-queue.h"

#define RECENT_RUNS (UINT16_MAX + 1)

struct run {
	uint64_t pc, shape; /* perhaps with RUN_WAS_CALLED */
	uint64_t count;
	uint64_t context; /* its path and its tag */
	uint32_t time_ms;
	uint32_t called; /* for shadow_stack_move() */
};

struct run_counts {
	struct run *runs; /* the first stands for none */
	struct number_index index;
	uint32_t capacity;
	unsigned int width;
	uint64_t *amounts; /* a row of that width for each run */
	uint32_t calls_sent;
	struct run *recent[2 * RECENT_RUNS]; /* or NULL. They spare most searches */
};

/* Give it zeroed memory, and destroy it even if this fails. */
bool run_counts_init(struct run_counts *counts, unsigned int width);
void run_counts_destroy(struct run_counts *counts);

static inline uint64_t run_context(uint32_t path, uint32_t tag)
{
	return (uint64_t)tag << 32 | path;
}

static inline bool run_is(const struct run *run, uint64_t pc, uint64_t shape, uint64_t context)
{
	return run->pc == pc && run->shape == shape && run->context == context;
}

/* Where to keep those of a context, by the lowest 16 bits of their addresses. */
static inline struct run **run_counts_recent(struct run_counts *counts, uint64_t context)
{
	return counts->recent + (context * UINT64_C(0x9e3779b97f4a7c15) >> 48);
}

/* Finds or adds the run with that key. There must be room. Returns NULL for lack of memory. */
struct run *run_counts_find(struct run_counts *counts, const struct run *key);

/* Sends the calls that are new and all the runs, and then forgets the runs. Needs the lock. */
void run_counts_send(struct run_counts *counts, const struct call_paths *paths,
		     struct send_queue *queue);

#endif
