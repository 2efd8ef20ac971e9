/* SPDX-License-Identifier: MIT */
/* The server's state, and what its parts offer each other. Each may use only those before it. */
#ifndef FILES_OPERATIONS_H
#define FILES_OPERATIONS_H

#include "nodes.h"
#include "protocol.h"
#include "request.h"
#include "server.h"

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
	uint32_t thread; /* 0 until it has asked for chores */
	struct request *idle; /* or NULL */
	GQueue chores; /* struct chore */
	uint64_t asked, given, done;
};

struct file_server {
	struct file_server_config config;
	struct nodes nodes;
	bool direct_io_minds_pages; /* in the guest's kernel */
	bool failed;
	int64_t next_tick_ns; /* 0 for none */

	/* chores.c */
	struct worker workers[CHORE_QUEUES];
	GQueue settling; /* requests that wait for chores, oldest first */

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

/* chores.c: the work that the server has init do in the guest. */
int serve_next_chores(struct request *request, enum chore_queue queue);
void chore_add(struct file_server *server, struct chore chore);
void chore_for_node(struct file_server *server, enum chore_kind kind, const struct node *node,
		    const char *name);
/* Returns WAITING, or 0 if there are none. The request is tried again, as settled, after them. */
int await_chores(struct request *request, bool with_names);
/* Takes a request that can go on out of its queue, or returns NULL. */
struct request *take_settled(struct file_server *server);
uint64_t chores_asked(const struct file_server *server);
bool has_room_to_wait(const struct file_server *server);
bool is_from_worker(const struct request *request);
bool is_from_agent(const struct request *request);

/* leases.c: what the guest may cache, and for how long. */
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

/* refresh.c: has the guest drop what is old in its caches. */
void heed_watches(struct file_server *server);
/* Fails with ESTALE, on which Linux looks the path up anew, if the guest's idea of it is old. */
int check_before_open(struct request *request);
void end_open_attempt(const struct request *request);
/* For an open. If it says no, the guest drops its pages. */
bool may_keep_pages(struct file_server *server, struct node *node);
/* These are as await_chores(). @locked may be NULL. */
int await_host_changes(struct request *request, struct node *locked);
int await_write_back(struct request *request);
/* Of the request's file alone. */
operation await_dropped_pages, await_own_write_back;

/* record-locks.c: fcntl's locks. */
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

/* locks.c: taking, awaiting and giving up locks of both kinds. */
operation serve_getlk, serve_setlk;
/* Before a close. As await_chores(). */
int give_up_locks(struct request *request, const uint64_t *owner);
int interrupt_wait(struct file_server *server, uint64_t id);
void locks_tick(struct file_server *server);

/* attributes.c */
operation serve_getattr, serve_setattr, serve_statfs, serve_getxattr, serve_listxattr,
	serve_setxattr, serve_removexattr;
void drop_privilege_bits(int fd);

/* names.c */
operation serve_lookup, serve_forget, serve_readlink, serve_make, serve_link, serve_unlink,
	serve_rename;
/* Gives a new file in the request's directory to the guest's user, if the host allows that. */
void hand_over(const struct request *request, int fd, const char *name);

/* opening.c */
operation serve_open, serve_opendir, serve_create, serve_flush, serve_release;

/* contents.c */
operation serve_read, serve_write, serve_fsync, serve_syncfs, serve_fallocate, serve_lseek,
	serve_copy_file_range;

/* listing.c */
operation serve_readdir;

/* session.c: mounting, and init's ioctls. */
operation serve_init, serve_destroy, serve_ioctl;

#endif
