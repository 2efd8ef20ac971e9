// SPDX-License-Identifier: MIT
#include <elf.h>
#include <unistd.h>
#include "files/attributes.h"
#include "files/leases.h"
#include "files/listing.h"
#include "files/locks.h"
#include "files/names.h"
#include "files/notifications.h"
#include "files/opening.h"
#include "files/refresh.h"

/* These mean the same on every architecture. O_DIRECT, for one, does not. */
#define PASSED_FLAGS (O_ACCMODE | O_APPEND | O_TRUNC)

/* For what init opens only to name it to its kernel. The user may be unable to read it. */
#define NO_HANDLE 0

#define MAX_LOGGED_BYTES (16u << 20)

static int reply_opened(struct request *request, uint64_t handle, uint32_t flags)
{
	struct fuse_open_out out = { .fh = handle, .open_flags = flags };

	reply_add(request, &out, sizeof(out));
	return 0;
}

static void log_if_program(struct file_server *server, struct node *node, int fd)
{
	g_autofree char *path = NULL;
	char magic[SELFMAG];

	if (server->config.programs < 0 || node->was_opened ||
	    server->logged_bytes > MAX_LOGGED_BYTES)
		return;
	node->was_opened = true;
	if (pread(fd, magic, SELFMAG, 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG))
		path = g_file_read_link(fd_path(fd).text, NULL);
	if (path)
		server->logged_bytes +=
			MAX(write(server->config.programs, path, strlen(path) + 1), 0);
}

static int reply_file(struct request *request, struct node *node, int fd, int flags)
{
	struct handle *handle = handle_new(nodes_of(request), node, fd, flags);
	uint32_t how = may_keep_pages(request->server, node) ? FOPEN_KEEP_CACHE : 0;

	log_if_program(request->server, handle->node, fd);
	/*
	 * Through the page cache an append would be split, and be cached at the wrong place. Other
	 * writes are only faster this way, but a file that can be mapped has to have the cache.
	 */
	if (handle->access == O_WRONLY || (handle->access == O_RDWR && handle->appending))
		how |= FOPEN_DIRECT_IO;
	/* That saves a request. A read lock that it takes later lasts until its last close. */
	if (handle->access == O_RDONLY && !handle->node->locks)
		how |= FOPEN_NOFLUSH;
	return reply_opened(request, handle->id, how);
}

static int open_file(struct request *request, struct node *node, int flags, uint32_t how)
{
	int fd = node_open(nodes_of(request), node, flags);

	if (fd < 0 || !(flags & O_TRUNC))
		return fd;
	note_change_by_guest(node);
	if (how & FUSE_OPEN_KILL_SUIDGID)
		drop_privilege_bits(fd);
	return fd;
}

int serve_open(struct request *request)
{
	int flags = (int)request->in.open.flags & PASSED_FLAGS, fd;

	if (is_from_worker(request))
		return reply_opened(request, NO_HANDLE, FOPEN_NOFLUSH);
	fd = check_before_open(request) ?:
		     open_file(request, request->node, flags, request->in.open.open_flags);
	return fd < 0 ? fd : reply_file(request, request->node, fd, flags);
}

int serve_opendir(struct request *request)
{
	struct handle *handle;
	uint32_t how;
	int fd;

	if (is_from_agent(request) && request->header.nodeid == FUSE_ROOT_ID)
		return reply_opened(request, NO_HANDLE, 0);
	fd = check_before_open(request) ?:
		     node_open(nodes_of(request), request->node, O_RDONLY | O_DIRECTORY);
	if (fd < 0)
		return fd;
	handle = handle_new(nodes_of(request), request->node, fd, O_RDONLY);
	how = may_keep_pages(request->server, request->node) ? FOPEN_KEEP_CACHE : 0;
	if (may_cache_listing(request->server, handle))
		how |= FOPEN_CACHE_DIR;
	return reply_opened(request, handle->id, how);
}

/* Returns a descriptor. Without a name, the file is O_TMPFILE's. */
static int create_new(struct request *request, const char *name, int flags, struct node **node,
		      struct statx *status)
{
	const struct fuse_create_in *in = &request->in.create;
	int directory = node_fd(nodes_of(request), request->node), fd, error;
	mode_t mask;

	if (directory < 0)
		return directory;
	flags |= name ? O_CREAT | O_EXCL : O_TMPFILE | ((int)in->flags & O_EXCL);
	mask = umask(in->umask);
	fd = openat(directory, name ?: ".", flags | O_CLOEXEC, in->mode & ALLPERMS);
	error = outcome(fd);
	umask(mask);
	if (error)
		return error;
	note_change_by_guest(request->node);
	hand_over(request, fd, "");
	error = status_at(fd, "", status) ?:
			node_note(nodes_of(request), request->node, name, status, node);
	if (error)
		close(fd);
	return error ?: fd;
}

/* For a file that the host has made since the guest looked. */
static int open_existing(struct request *request, int flags, struct node **node,
			 struct statx *status)
{
	struct nodes *nodes = nodes_of(request);
	int fd;

	if (node_look_up(nodes, request->node, request->strings[0], node, status))
		return -ESTALE;
	fd = S_ISREG((*node)->type) ?
		     open_file(request, *node, flags, request->in.create.open_flags) :
		     -ESTALE;
	if (fd < 0)
		node_forget(nodes, *node, 1);
	else
		status_at(fd, "", status);
	return fd;
}

int serve_create(struct request *request)
{
	const char *name = request->header.opcode == FUSE_CREATE ? request->strings[0] : NULL;
	int flags = (int)request->in.create.flags & PASSED_FLAGS;
	struct fuse_entry_out entry;
	struct node *node = NULL;
	struct statx status;
	int fd;

	note_directory_use(request->server, request->node);
	fd = create_new(request, name, flags, &node, &status);
	end_open_attempt(request);
	if (fd == -EEXIST && name && !(request->in.create.flags & O_EXCL))
		fd = open_existing(request, flags, &node, &status);
	if (fd < 0)
		return fd;
	entry = lease_entry(request->server, request->node, name, node, &status);
	reply_add(request, &entry, sizeof(entry));
	return reply_file(request, node, fd, flags);
}

int serve_flush(struct request *request)
{
	int result = give_up_locks(request, &request->in.flush.lock_owner), copy;

	if (result || request->handle->access == O_RDONLY)
		return result;
	/* NFS, for one, reports a failed write at a close. */
	copy = fcntl(request->handle->fd, F_DUPFD_CLOEXEC, 0);
	return copy < 0 ? 0 : outcome(close(copy));
}

int serve_release(struct request *request)
{
	int result = give_up_locks(request, NULL);

	if (result)
		return result;
	forget_listing(request->server, request->handle);
	handle_free(nodes_of(request), request->handle);
	return 0;
}
