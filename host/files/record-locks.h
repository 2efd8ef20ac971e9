/* SPDX-License-Identifier: MIT */
/*
 * fcntl's locks. The guest's owners are kept apart here, in a list for each file, and one open file
 * description holds all their ranges together against the host.
 */
#ifndef FILES_RECORD_LOCKS_H
#define FILES_RECORD_LOCKS_H

#include "files/state.h"

struct record_lock {
	uint64_t owner, handle;
	struct fuse_file_lock range;
};

/* Another owner's lock in the guest that is in the way, or NULL. */
const struct record_lock *record_lock_rival(const struct node *node,
					    const struct record_lock *lock);
/* Replaces the range with one that is in the way, or its type with F_UNLCK. */
int record_lock_test(const struct handle *handle, struct record_lock *lock);
/* Fails with EAGAIN if it has to wait. */
int record_lock_set(struct nodes *nodes, const struct handle *handle,
		    const struct record_lock *lock);
/* With an owner, these are about its locks, and otherwise about those taken with the handle. */
bool record_locks_held(const struct handle *handle, const uint64_t *owner);
void record_locks_drop(const struct handle *handle, const uint64_t *owner);
void record_locks_free(struct node *node);
/* Whether the guest has the file to itself until its last lock there is gone. */
bool record_locks_exclusive(const struct node *node);
/* Whether it gives up or downgrades any of its owner's. */
bool record_lock_weakens(const struct node *node, const struct record_lock *lock);
bool record_locks_outlast(const struct node *node, const struct record_lock *unlock);

#endif
