// SPDX-License-Identifier: MIT
/* Checks each request, hands it to its operation, and tries again those that had to wait. */
#include <string.h>
#include "files/attributes.h"
#include "files/contents.h"
#include "files/listing.h"
#include "files/locks.h"
#include "files/names.h"
#include "files/neutral.h"
#include "files/notifications.h"
#include "files/opening.h"
#include "files/record-locks.h"
#include "files/refresh.h"
#include "files/server.h"
#include "files/session.h"

/* The server has no thread to wait in, so it looks again. */
#define LOCK_TICK (2 * MILLISECOND)
#define WATCH_TICK (10 * MILLISECOND)

enum need {
	NODE = 1 << 0,
	DIRECTORY = 1 << 1 | NODE,
	WRITABLE = 1 << 2 | NODE,
	HANDLE = 1 << 3 | NODE, /* one of that node's */
	/* Which strings are names in a directory. */
	FIRST_NAME = 1 << 4,
	SECOND_NAME = 1 << 5,
};

#define CHANGES_NAME (DIRECTORY | WRITABLE | FIRST_NAME)
#define IN(name) sizeof(struct fuse_##name##_in)

/* What is missing fails with ENOSYS, on which Linux does without. */
static const struct kind {
	operation *serve;
	size_t size; /* of the arguments that come first */
	unsigned int strings;
	enum need needs;
} kinds[] = {
	[FUSE_INIT] = { serve_init, offsetof(struct fuse_init_in, flags2), 0, 0 },
	[FUSE_DESTROY] = { serve_destroy, 0, 0, 0 },
	[FUSE_IOCTL] = { serve_ioctl, IN(ioctl), 0, NODE },

	[FUSE_LOOKUP] = { serve_lookup, 0, 1, DIRECTORY | FIRST_NAME },
	[FUSE_FORGET] = { serve_forget, IN(forget), 0, NODE },
	[FUSE_READLINK] = { serve_readlink, 0, 0, NODE },
	[FUSE_MKNOD] = { serve_make, IN(mknod), 1, CHANGES_NAME },
	[FUSE_MKDIR] = { serve_make, IN(mkdir), 1, CHANGES_NAME },
	[FUSE_SYMLINK] = { serve_make, 0, 2, CHANGES_NAME },
	[FUSE_LINK] = { serve_link, IN(link), 1, CHANGES_NAME },
	[FUSE_UNLINK] = { serve_unlink, 0, 1, CHANGES_NAME },
	[FUSE_RMDIR] = { serve_unlink, 0, 1, CHANGES_NAME },
	[FUSE_RENAME] = { serve_rename, IN(rename), 2, CHANGES_NAME | SECOND_NAME },
	[FUSE_RENAME2] = { serve_rename, IN(rename2), 2, CHANGES_NAME | SECOND_NAME },

	[FUSE_GETATTR] = { serve_getattr, IN(getattr), 0, NODE },
	[FUSE_SETATTR] = { serve_setattr, IN(setattr), 0, WRITABLE },
	[FUSE_STATFS] = { serve_statfs, 0, 0, NODE },
	[FUSE_GETXATTR] = { serve_getxattr, IN(getxattr), 1, NODE },
	[FUSE_LISTXATTR] = { serve_listxattr, IN(getxattr), 0, NODE },
	[FUSE_SETXATTR] = { serve_setxattr, FUSE_COMPAT_SETXATTR_IN_SIZE, 1, WRITABLE },
	[FUSE_REMOVEXATTR] = { serve_removexattr, 0, 1, WRITABLE },

	[FUSE_OPEN] = { serve_open, IN(open), 0, NODE },
	[FUSE_OPENDIR] = { serve_opendir, IN(open), 0, DIRECTORY },
	[FUSE_CREATE] = { serve_create, IN(create), 1, CHANGES_NAME },
	[FUSE_TMPFILE] = { serve_create, IN(create), 0, DIRECTORY | WRITABLE },
	[FUSE_FLUSH] = { serve_flush, IN(flush), 0, HANDLE },
	[FUSE_RELEASE] = { serve_release, IN(release), 0, HANDLE },
	[FUSE_RELEASEDIR] = { serve_release, IN(release), 0, HANDLE },

	[FUSE_READ] = { serve_read, IN(read), 0, HANDLE },
	[FUSE_WRITE] = { serve_write, IN(write), 0, HANDLE | WRITABLE },
	[FUSE_FALLOCATE] = { serve_fallocate, IN(fallocate), 0, HANDLE | WRITABLE },
	[FUSE_COPY_FILE_RANGE] = { serve_copy_file_range, IN(copy_file_range), 0, HANDLE },
	[FUSE_LSEEK] = { serve_lseek, IN(lseek), 0, HANDLE },
	[FUSE_FSYNC] = { serve_fsync, IN(fsync), 0, HANDLE },
	[FUSE_FSYNCDIR] = { serve_fsync, IN(fsync), 0, HANDLE },
	[FUSE_SYNCFS] = { serve_syncfs, 0, 0, DIRECTORY },
	[FUSE_READDIR] = { serve_readdir, IN(read), 0, HANDLE | DIRECTORY },
	[FUSE_READDIRPLUS] = { serve_readdir, IN(read), 0, HANDLE | DIRECTORY },

	[FUSE_GETLK] = { serve_getlk, IN(lk), 0, HANDLE },
	[FUSE_SETLK] = { serve_setlk, IN(lk), 0, HANDLE },
	[FUSE_SETLKW] = { serve_setlk, IN(lk), 0, HANDLE },
};

static bool needs(const struct kind *kind, enum need need)
{
	return (kind->needs & need) == need;
}

/* Anything else could lead out of the directory. */
static bool is_name(const char *text)
{
	return text && *text && !strchr(text, '/') && strcmp(text, ".") != 0 &&
	       strcmp(text, "..") != 0;
}

static int read_arguments(struct request *request)
{
	uint32_t opcode = request->header.opcode;
	const struct kind *kind = opcode < G_N_ELEMENTS(kinds) ? &kinds[opcode] : NULL;

	if (!kind || !kind->serve)
		return -ENOSYS;
	if (!request_take(request, &request->in, kind->size) ||
	    (kind->strings && !request_take_strings(request, kind->strings)) ||
	    (needs(kind, FIRST_NAME) && !is_name(request->strings[0])) ||
	    (needs(kind, SECOND_NAME) && !is_name(request->strings[1])))
		return -EINVAL;
	return 0;
}

/* Names there have endless leases, so their nodes have to bear what the host does to them. */
static int serve_under_overlay(struct request *request, const struct kind *kind)
{
	int result;

	node_follow_name(nodes_of(request), request->node);
	result = kind->serve(request);
	return result == -ESTALE && node_fd(nodes_of(request), request->node) == -ESTALE ? -ENOENT :
											   result;
}

static int attempt(struct request *request)
{
	const struct kind *kind = &kinds[request->header.opcode];
	struct node *node = node_named(request, request->header.nodeid);

	if (request->server->failed)
		return -EIO;
	if (!needs(kind, NODE))
		return kind->serve(request);
	if (!node)
		return -ESTALE;
	if (needs(kind, DIRECTORY) && !S_ISDIR(node->type))
		return -ENOTDIR;
	if (needs(kind, WRITABLE) && node->zone != ZONE_WRITABLE)
		return -EROFS;
	request->node = node;
	if (needs(kind, HANDLE)) {
		request->handle = handle_by_id(nodes_of(request), request->in.handle);
		if (!request->handle || request->handle->node != node)
			return -EBADF;
	}
	return node->zone == ZONE_UNDER_OVERLAY ? serve_under_overlay(request, kind) :
						  kind->serve(request);
}

static void conclude(struct request *request, int result)
{
	const struct file_server_config *config = &request->server->config;

	if (result == WAITING)
		return;
	config->complete(config->opaque, request->token, reply_finish(request, result));
	request_free(request);
}

/* Returns whether there was any to try. */
static bool resume_some(struct file_server *server)
{
	struct request *request = take_settled(server);

	if (request) {
		conclude(request, attempt(request));
		return true;
	}
	if (!server->retry_blocked)
		return false;
	server->retry_blocked = false;
	for (guint left = server->blocked.length; left; left--) {
		request = g_queue_pop_head(&server->blocked);
		conclude(request, attempt(request));
	}
	return true;
}

static void carry_on(struct file_server *server)
{
	const struct file_server_config *config = &server->config;
	int64_t due;

	while (resume_some(server))
		continue;
	if (!server->blocked.length &&
	    (server->next_tick_ns || !watches_any(&server->nodes.watches)))
		return;
	due = config->guest_time_ns(config->opaque) +
	      (server->blocked.length ? LOCK_TICK : WATCH_TICK);
	if (!server->next_tick_ns || due < server->next_tick_ns) {
		server->next_tick_ns = due;
		config->set_timer(config->opaque, due);
	}
}

void file_server_take(struct file_server *server, unsigned int view, const struct iovec *input,
		      size_t input_count, const struct iovec *output, size_t output_count,
		      void *token)
{
	struct request *request = request_new(input, input_count, output, output_count);

	if (!request) {
		server->config.complete(server->config.opaque, token, 0);
		return;
	}
	request->server = server;
	request->token = token;
	request->view = view;
	/* So that news of a change is not overtaken by that of a later one. */
	heed_watches(server);
	conclude(request, read_arguments(request) ?: attempt(request));
	carry_on(server);
}

void file_server_tick(struct file_server *server)
{
	server->next_tick_ns = 0;
	heed_watches(server);
	locks_tick(server);
	carry_on(server);
}

static int add_writable(struct nodes *nodes, const char *path)
{
	return boundary_add(nodes->boundaries, path, ZONE_WRITABLE);
}

static int add_overlaid(struct nodes *nodes, const char *path)
{
	return boundary_add(nodes->boundaries, path, ZONE_UNDER_OVERLAY);
}

static bool check_shared(const char *path, int result, GError **error)
{
	if (result)
		g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(-result),
			    "cannot share %s: %s", path, g_strerror(-result));
	return !result;
}

static bool add_directories(struct nodes *nodes, int (*add)(struct nodes *, const char *),
			    char *const *paths, GError **error)
{
	while (*paths && check_shared(*paths, add(nodes, *paths), error))
		paths++;
	return !*paths;
}

struct file_server *file_server_new(const struct file_server_config *config, GError **error)
{
	struct file_server *server = g_new0(struct file_server, 1);

	server->config = *config;
	nodes_init(&server->nodes, config->max_nodes);
	if (!*config->views)
		g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL, "there is no view to share");
	else if (add_directories(&server->nodes, add_writable, config->writable, error) &&
		 add_directories(&server->nodes, add_overlaid, config->overlaid, error) &&
		 add_directories(&server->nodes, nodes_add_view, config->views, error) &&
		 (!config->checkout ||
		  check_shared(config->checkout, neutral_start(server), error)))
		return server;
	file_server_free(server);
	return NULL;
}

static void abandon(void *request)
{
	conclude(request, -ENOTCONN);
}

void file_server_free(struct file_server *server)
{
	GHashTableIter nodes;
	void *node;

	g_queue_clear_full(&server->blocked, abandon);
	g_queue_clear_full(&server->settling, abandon);
	g_queue_clear_full(&server->short_leases, g_free);
	for (int queue = 0; queue < NOTIFY_QUEUES; queue++) {
		g_clear_pointer(&server->workers[queue].idle, abandon);
		g_queue_clear_full(&server->workers[queue].notifications, g_free);
	}
	g_hash_table_iter_init(&nodes, server->nodes.by_id);
	while (g_hash_table_iter_next(&nodes, NULL, &node))
		record_locks_free(node);
	nodes_clear(&server->nodes);
	neutral_end(server);
	g_free(server);
}
