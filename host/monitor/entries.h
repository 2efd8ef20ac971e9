/* SPDX-License-Identifier: MIT */
/* Where the function of a scope begins, in each file that the guest has mapped as code. */
#ifndef MONITOR_ENTRIES_H
#define MONITOR_ENTRIES_H

#include "monitor/mappings.h"

struct mapped_file {
	uint64_t inode; /* as mappings_inode_id() gives it */
	uint64_t id; /* the client's */
	bool is_answered, is_go;
	unsigned int count;
	struct control_entry *entries;
};

/* All zeros is empty. All of this needs the queue's lock. */
struct entries {
	struct mapped_file **files;
	unsigned int file_count;
	struct vpmu_stop *stops;
	unsigned int stop_count;
};

void entries_destroy(struct entries *entries);

/* Asks the client about a struct file that is new. Returns NULL if there is no room for it. */
const struct mapped_file *entries_note_file(struct entries *entries, const struct view *view,
					    uint64_t file, struct mappings *mappings,
					    struct send_queue *queue);

/* Adds to the stops. Fails if there is no room for them. */
bool entries_take_answer(struct entries *entries, const struct control_entries *answer);

/* The size of the function that begins where the task is, or 0 if ours does not. */
uint64_t entries_size_here(const struct entries *entries, const struct view *view, uint64_t task);

#endif
