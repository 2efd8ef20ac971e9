/* SPDX-License-Identifier: MIT */
/* The queues of what the server has to tell the guest, which init fetches and acts on. */
#ifndef FILES_NOTIFICATIONS_H
#define FILES_NOTIFICATIONS_H

#include "files/state.h"

int serve_next_notifications(struct request *request, enum notify_queue queue);
void notify(struct file_server *server, struct notification notification);
void notify_node(struct file_server *server, enum notify_kind kind, const struct node *node,
		 const char *name);
/* Returns WAITING, or 0 if there are none. The request is tried again, as settled, after them. */
int await_notifications(struct request *request, bool with_names);
/* Takes a request that can go on out of its queue, or returns NULL. */
struct request *take_settled(struct file_server *server);
uint64_t notifications_queued(const struct file_server *server);
bool has_room_to_wait(const struct file_server *server);
bool is_from_worker(const struct request *request);
bool is_from_agent(const struct request *request);

#endif
