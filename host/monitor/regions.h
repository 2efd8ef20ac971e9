/* SPDX-License-Identifier: MIT */
/* What a program's marks do: those of <vpmu/region.h>, and Valgrind's requests. */
#ifndef MONITOR_REGIONS_H
#define MONITOR_REGIONS_H

#include "monitor/mappings.h"
#include "monitor/parts.h"

/* Zero it, then call one of the first two. All of this needs the queue's lock. */
struct thread_regions {
	struct part *innermost; /* or NULL */
	unsigned int repeats[MAX_REGION_DEPTH + 1]; /* how often each has begun within itself */
	bool is_toggled_on;
	struct callgrind *process; /* or NULL */
};

void regions_start_process(struct thread_regions *thread, struct parts *parts);
void regions_join_process(struct thread_regions *thread, const struct thread_regions *sibling);
void regions_leave_process(struct thread_regions *thread, struct parts *parts);

/* The stretch for which the thread counts now, or NULL. */
struct part *regions_stretch(const struct thread_regions *thread);

/* For a thread that has stopped at the mark. Returns whether its siblings are affected too. */
bool regions_heed(struct thread_regions *thread, const struct mark *mark, const struct view *view,
		  struct parts *parts, struct mappings *mappings);

#endif
