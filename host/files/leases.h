/* SPDX-License-Identifier: MIT */
/*
 * What the guest may cache, and for how long.
 *
 * A request costs as much as many system calls, so the guest gets a lease on each name and its
 * attributes. It is short in a writable directory, unless that is used enough to be watched.
 */
#ifndef FILES_LEASES_H
#define FILES_LEASES_H

#include "files/state.h"

/* An O_TMPFILE has no @name. */
struct fuse_entry_out lease_entry(struct file_server *server, const struct node *directory,
				  const char *name, struct node *node, const struct statx *status);
struct fuse_entry_out lease_absence(void);
/* @for_data: the guest is about to decide by them whether its pages are good. */
struct fuse_attr_out lease_attributes(struct file_server *server, struct node *node,
				      const struct statx *status, bool for_data);
/* A rename takes a lease along, which may rely on the old name's watch. @node may be NULL. */
void lease_moved(struct file_server *server, struct node *directory, const char *name,
		 const struct node *node, bool watched);
void forget_old_leases(struct file_server *server);
bool may_cache_listing(struct file_server *server, const struct handle *handle);
void note_directory_use(struct file_server *server, struct node *directory);
void note_change_by_host(struct file_server *server, struct node *directory);
void note_change_by_guest(struct node *node);
void note_write_back(struct node *node);
void note_pages_read(struct file_server *server, const struct handle *handle);
bool attributes_are_old(const struct node *node, const struct statx *status);
bool pages_are_old(const struct file_server *server, const struct node *node,
		   const struct statx *status);

#endif
