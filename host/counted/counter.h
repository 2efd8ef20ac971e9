/* SPDX-License-Identifier: MIT */
/* One perf event of this thread. A call that should not fail ends the program if it does. */
#ifndef COUNTED_COUNTER_H
#define COUNTED_COUNTER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include "counted/programs.h"

struct event {
	const char *name;
	enum perf_hw_id id;
	bool user_only;
};

extern const struct event user_instructions, user_branches, user_cycles, all_cycles;

struct counter {
	const struct event *event;
	int fd;
	/* The samples follow, a page later. */
	const volatile struct perf_event_mmap_page *page;
	bool multiplexed; /* at any time so far */
};

struct sample {
	struct perf_event_header header;
	uint64_t count, time_enabled, time_running;
};

/* With a @period of 0 it takes no samples. Returns false, with errno set, if it is absent. */
bool counter_open(struct counter *counter, const struct event *event, uint64_t period);
void counter_close(const struct counter *counter);

/* The count includes a little of the caller's, which is the same for any number of rounds. */
int64_t counter_measure(struct counter *counter, const struct program *program, uint64_t rounds,
			uint64_t first, uint64_t second);

/* Each prints that line of the protocol. The second does so only if it is true, and says if. */
void report_absent(const struct event *event, const char *trial, const char *why);
bool report_multiplexed(const struct counter *counter, const char *trial);

long must(long result, const char *what);

#endif
