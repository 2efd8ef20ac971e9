/* SPDX-License-Identifier: MIT */
/* What one client has been told of the guest's processes and their files. */
#ifndef MONITOR_MAPPINGS_H
#define MONITOR_MAPPINGS_H

#include "linux/view.h"
#include "monitor/send-queue.h"

/* Release it with free(). */
struct mappings *mappings_new(void);

/*
 * Sends the task's code and the files behind it, unless the client has them as they are. The
 * caller has the queue's lock. Returns a number that changes with the mappings of files.
 */
uint64_t mappings_announce(struct mappings *mappings, const struct view *view, uint64_t task,
			   uint32_t pid, struct send_queue *queue);

/* Likewise, one struct file. Returns the id by which the client knows it. */
uint64_t mappings_announce_file(struct mappings *mappings, const struct view *view, uint64_t file,
				struct send_queue *queue);
/* Unlike that id, this one stays when the file's first page leaves memory. */
uint64_t mappings_inode_id(const struct view *view, uint64_t file);

/* Likewise, the page of the kernel's code that has this address. */
void mappings_announce_code(struct mappings *mappings, const struct view *view, uint64_t address,
			    struct send_queue *queue);

#endif
