/* SPDX-License-Identifier: MIT */
/* The server's state, which its parts share. */
#ifndef FILES_STATE_H
#define FILES_STATE_H

#include "files/config.h"
#include "files/nodes.h"
#include "files/protocol.h"
#include "files/request.h"

#define MILLISECOND INT64_C(1000000)
#define RETRYING_SLOTS 256

/* A lease that no watch stands behind, on a name or, with no directory, on attributes alone. */
struct short_lease {
	int64_t given_ns;
	uint64_t node, directory;
	char name[];
};

/* One of init's threads. */
struct worker {
	uint32_t thread; /* 0 until it has asked for notifications */
	struct request *idle; /* or NULL */
	GQueue notifications; /* struct notification */
	uint64_t queued, given, done;
};

struct file_server {
	struct file_server_config config;
	struct nodes nodes;
	bool direct_io_minds_pages; /* in the guest's kernel */
	bool failed;
	int64_t next_tick_ns; /* 0 for none */

	/* neutral.c: NULL unless the run is neutral */
	struct neutral *neutral;

	/* listing.c: of all the sorted listings */
	size_t listed_bytes;

	/* opening.c: of the paths of programs */
	size_t logged_bytes;

	/* notifications.c */
	struct worker workers[NOTIFY_QUEUES];
	GQueue settling; /* requests that wait for notifications, oldest first */

	/* leases.c: those that may still be running, oldest first */
	GQueue short_leases;

	/* refresh.c: threads that have been told to try an open again */
	uint32_t retrying[RETRYING_SLOTS];

	/* locks.c */
	GQueue blocked; /* requests that wait for a lock, oldest first */
	bool retry_blocked;
	unsigned int ticks;
};

typedef int operation(struct request *request);

static inline struct nodes *nodes_of(const struct request *request)
{
	return &request->server->nodes;
}

static inline struct node *node_named(const struct request *request, uint64_t id)
{
	return node_in_view(nodes_of(request), request->view, id);
}

#endif
