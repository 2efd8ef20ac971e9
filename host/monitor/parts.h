/* SPDX-License-Identifier: MIT */
/* The parts of a scope, and what each has counted: see struct control_part. */
#ifndef MONITOR_PARTS_H
#define MONITOR_PARTS_H

#include <sys/queue.h>

#include "monitor/send-queue.h"

#define MAX_REGION_DEPTH 64

struct part {
	struct control_part told;
	struct part *outer; /* or NULL */
	unsigned int depth;
	unsigned int users; /* of a stretch, which is told of when it has none left */
	LIST_ENTRY(part) link;
};

/* Zero it, then set the first two members. All of this needs the queue's lock. */
struct parts {
	struct send_queue *queue;
	unsigned int event_count;

	const char *failure; /* why the counts are not to be trusted, or NULL */
	uint32_t last_number;
	unsigned int region_count;
	void *regions; /* a tsearch() tree */
	LIST_HEAD(, part) all;
};

void parts_destroy(struct parts *parts);

/* These two return NULL after a failure. The first finds or makes one, and the second has a user.
 */
struct part *parts_region(struct parts *parts, struct part *outer, const char *name);
struct part *parts_new_stretch(struct parts *parts);

/* For a stretch, or NULL. */
struct part *part_use(struct part *stretch);
void part_release(struct parts *parts, struct part *stretch);

/* Tells of all that are left, with their counts. */
void parts_report(struct parts *parts);

#endif
