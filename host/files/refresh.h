/* SPDX-License-Identifier: MIT */
/*
 * Has the guest drop what is old in its caches, before any lease ends: when a watch reports a
 * change, at an open, and when the guest gains a lock or gets input.
 */
#ifndef FILES_REFRESH_H
#define FILES_REFRESH_H

#include "files/state.h"

void heed_watches(struct file_server *server);
/* Fails with ESTALE, on which Linux looks the path up anew, if the guest's idea of it is old. */
int check_before_open(struct request *request);
void end_open_attempt(const struct request *request);
/* For an open. If it says no, the guest drops its pages. */
bool may_keep_pages(struct file_server *server, struct node *node);
/* These are as await_notifications(). @locked may be NULL. */
int await_host_changes(struct request *request, struct node *locked);
int await_write_back(struct request *request);
/* Of the request's file alone. */
operation await_dropped_pages, await_own_write_back;

#endif
