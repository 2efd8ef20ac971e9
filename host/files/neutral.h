/* SPDX-License-Identifier: MIT */
/*
 * In a neutral run, the guest sees nothing of a file that differs from one clone of a project to
 * the next: its owner, its times, its inode number, or what its file system makes of it.
 */
#ifndef FILES_NEUTRAL_H
#define FILES_NEUTRAL_H

#include "files/state.h"

/* After the views have been added. Fails with a negative errno. */
int neutral_start(struct file_server *server);
void neutral_end(struct file_server *server);

/* These change nothing in any other run. */
void neutral_disguise(struct file_server *server, const struct node *node,
		      const struct statx *status, struct fuse_attr *attributes);
uint64_t neutral_inode_number(struct file_server *server, const struct node *node, uint64_t inode);
/* Python's caches go by their sources' times, and would outlast an edit. */
bool neutral_hides(const struct file_server *server, const struct node *directory,
		   const char *name);

#endif
