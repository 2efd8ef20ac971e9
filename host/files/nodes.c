// SPDX-License-Identifier: MIT
#include <linux/fuse.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>
#include "files/nodes.h"
#include "files/protocol.h"

/* Of the files' descriptors, and as many of the directories'. */
#define MAX_USED 512
#define MIN_USED 4
#define DEVICE_SHIFT 40

/* The guest keeps a link's target for as long as its node, so links need some such time. */
static int64_t birth_of(const struct statx *status)
{
	if (status->stx_mask & STATX_BTIME)
		return nanoseconds(status->stx_btime);
	return S_ISLNK(status->stx_mode) ? nanoseconds(status->stx_ctime) : 0;
}

static int held_fd(const struct node *node)
{
	const struct handle *handle = node->handles.head ? node->handles.head->data : NULL;

	return node->fd < 0 && handle ? handle->fd : node->fd;
}

/* Birth is the last resort, since overlayfs changes it when it copies a file up. */
static bool is_node(const struct node *node, const struct statx *status)
{
	return node->device == device_of(status) && node->inode == status->stx_ino &&
	       node->type == (status->stx_mode & S_IFMT) &&
	       (S_ISDIR(node->type) || held_fd(node) >= 0 || node->birth_ns == birth_of(status));
}

static guint hash_inode(gconstpointer key)
{
	const struct node *node = key;

	return (guint)(node->inode ^ node->inode >> 32 ^ node->device * 31);
}

static gboolean same_inode(gconstpointer first, gconstpointer second)
{
	const struct node *a = first, *b = second;

	return a->inode == b->inode && a->device == b->device && a->view == b->view &&
	       a->zone == b->zone;
}

static void free_node(void *data)
{
	struct node *node = data;

	if (node->fd >= 0)
		close(node->fd);
	g_clear_pointer(&node->cached.watch, watch_free);
	g_queue_clear(&node->handles);
	g_free(node->name);
	g_free(node);
}

static void free_handle(void *data)
{
	struct handle *handle = data;

	close(handle->fd);
	g_clear_pointer(&handle->listing, g_ptr_array_unref);
	g_free(handle);
}

void nodes_init(struct nodes *nodes, size_t limit)
{
	struct rlimit descriptors = { 0 };

	getrlimit(RLIMIT_NOFILE, &descriptors);
	*nodes = (struct nodes){
		.views = g_ptr_array_new(),
		.boundaries = boundaries_new(),
		.by_id = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_node),
		.by_inode = g_hash_table_new(hash_inode, same_inode),
		.handles = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_handle),
		.last_id = FUSE_ROOT_ID,
		.limit = limit,
		.max_used = CLAMP(descriptors.rlim_cur / 16, MIN_USED, MAX_USED),
	};
}

void nodes_clear(struct nodes *nodes)
{
	g_hash_table_unref(nodes->handles);
	g_hash_table_unref(nodes->by_inode);
	g_hash_table_unref(nodes->by_id);
	watches_clear(&nodes->watches);
	g_array_unref(nodes->boundaries);
	g_ptr_array_unref(nodes->views);
}

struct node *node_by_id(const struct nodes *nodes, uint64_t id)
{
	return g_hash_table_lookup(nodes->by_id, &id);
}

struct node *node_in_view(const struct nodes *nodes, unsigned int view, uint64_t id)
{
	struct node *node = node_by_id(nodes, id);

	if (id == FUSE_ROOT_ID)
		return nodes->views->pdata[view];
	/* Its lookups are what keep it alive throughout a request. */
	return node && node->lookups ? node : NULL;
}

bool node_is_top(const struct nodes *nodes, const struct node *node)
{
	return node == nodes->views->pdata[node->view];
}

struct handle *handle_by_id(const struct nodes *nodes, uint64_t id)
{
	return g_hash_table_lookup(nodes->handles, &id);
}

static GQueue *uses_of(struct nodes *nodes, const struct node *node)
{
	return S_ISDIR(node->type) ? &nodes->used_directories : &nodes->used_files;
}

static void pin_fd(struct nodes *nodes, struct node *node)
{
	if (node->use.data)
		g_queue_unlink(uses_of(nodes, node), &node->use);
	node->use.data = NULL;
}

static void close_fd(struct nodes *nodes, struct node *node)
{
	pin_fd(nodes, node);
	if (node->fd >= 0)
		close(node->fd);
	node->fd = -1;
}

static bool is_kernel_file(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC;
}

static void keep_fd(struct nodes *nodes, struct node *node, int fd)
{
	GQueue *uses = uses_of(nodes, node);

	if (uses->length >= nodes->max_used)
		close_fd(nodes, uses->head->data);
	node->fd = fd;
	node->use.data = node;
	g_queue_push_tail_link(uses, &node->use);
	/* /proc would lead to this process's own memory. */
	if (!node->parent || node->parent->device != node->device)
		node->sealed = is_kernel_file(fd);
}

static void unlist_inode(struct nodes *nodes, struct node *node)
{
	if (g_hash_table_lookup(nodes->by_inode, node) == node)
		g_hash_table_remove(nodes->by_inode, node);
}

static void release(struct nodes *nodes, struct node *node, uint64_t references)
{
	while (node && !(node->references -= references)) {
		struct node *parent = node->parent;

		pin_fd(nodes, node);
		unlist_inode(nodes, node);
		g_hash_table_remove(nodes->by_id, &node->id);
		node = parent;
		references = 1;
	}
}

void node_forget(struct nodes *nodes, struct node *node, uint64_t lookups)
{
	lookups = MIN(lookups, node->lookups);
	node->lookups -= lookups;
	release(nodes, node, lookups);
}

static bool is_above(const struct node *node, const struct node *other)
{
	while (other && other != node)
		other = other->parent;
	return other;
}

void node_move(struct nodes *nodes, struct node *node, struct node *directory, const char *name)
{
	struct node *old = node->parent;

	if (old == directory && !g_strcmp0(name, node->name))
		return;
	/* A bind mount, or a move that has not been seen yet, can put a directory inside itself. */
	if (node_is_top(nodes, node) ||
	    (old != directory && S_ISDIR(node->type) && is_above(node, directory)))
		return;
	g_free(node->name);
	node->name = g_strdup(name);
	node->parent = directory;
	if (directory)
		directory->references++;
	release(nodes, old, 1);
}

static struct node key_for(uint16_t view, enum zone zone, const struct statx *status)
{
	return (struct node){ .view = view,
			      .zone = zone,
			      .device = device_of(status),
			      .inode = status->stx_ino,
			      .type = status->stx_mode & S_IFMT,
			      .fd = -1 };
}

static struct node key_in(const struct nodes *nodes, const struct node *directory, const char *name,
			  const struct statx *status)
{
	return key_for(directory->view,
		       zone_of(nodes->boundaries, directory->view, directory->zone,
			       held_fd(directory), name, status),
		       status);
}

static struct node *find(const struct nodes *nodes, const struct node *directory, const char *name,
			 const struct statx *status)
{
	struct node key = key_in(nodes, directory, name, status);
	struct node *node = g_hash_table_lookup(nodes->by_inode, &key);

	return node && is_node(node, status) ? node : NULL;
}

static struct node *add(struct nodes *nodes, struct node key)
{
	struct node *node = g_memdup2(&key, sizeof(key));

	node->id = ++nodes->last_id;
	g_hash_table_insert(nodes->by_id, &node->id, node);
	/* It takes the place of any earlier file with that number. */
	g_hash_table_add(nodes->by_inode, node);
	return node;
}

int nodes_add_view(struct nodes *nodes, const char *path)
{
	struct statx status = { 0 };
	guint view = nodes->views->len;
	int fd =
		view < MAX_VIEWS ? open_with_status(AT_FDCWD, path, O_DIRECTORY, &status) : -EMFILE;
	struct node *top;

	if (fd < 0)
		return fd;
	top = add(nodes,
		  key_for(view, zone_of(nodes->boundaries, view, ZONE_READ_ONLY, -1, NULL, &status),
			  &status));
	top->references = 1;
	keep_fd(nodes, top, fd);
	pin_fd(nodes, top);
	g_ptr_array_add(nodes->views, top);
	return 0;
}

int node_note(struct nodes *nodes, struct node *directory, const char *name,
	      const struct statx *status, struct node **node)
{
	*node = find(nodes, directory, name, status);
	if (!*node && g_hash_table_size(nodes->by_id) >= nodes->limit)
		return -ENFILE;
	if (!*node)
		*node = add(nodes, key_in(nodes, directory, name, status));
	(*node)->birth_ns = birth_of(status);
	(*node)->lookups++;
	(*node)->references++;
	if (name)
		node_move(nodes, *node, directory, name);
	return 0;
}

/* Only O_DIRECTORY sets off an automount. */
static int open_child(int directory, const char *name, mode_t type, struct statx *status)
{
	int fd = S_ISDIR(type) ?
			 open_with_status(directory, name, O_NOFOLLOW | O_DIRECTORY, status) :
			 -1;

	return fd < 0 ? open_with_status(directory, name, O_NOFOLLOW, status) : fd;
}

/* Its parent must hold a descriptor. */
static int reopen(struct nodes *nodes, struct node *node)
{
	struct statx status = { 0 };
	int fd = node->parent->sealed ?
			 -EACCES :
			 open_child(held_fd(node->parent), node->name, node->type, &status);

	if (fd < 0)
		return fd == -ENOENT ? -ESTALE : fd;
	if (!is_node(node, &status)) {
		close(fd);
		return -ESTALE;
	}
	keep_fd(nodes, node, fd);
	return 0;
}

int node_fd(struct nodes *nodes, struct node *node)
{
	g_autoptr(GSList) closed = NULL;
	struct node *held = node;

	for (; held && held_fd(held) < 0; held = held->parent)
		closed = g_slist_prepend(closed, held);
	if (!held)
		return -ESTALE;
	if (held->use.data) {
		g_queue_unlink(uses_of(nodes, held), &held->use);
		g_queue_push_tail_link(uses_of(nodes, held), &held->use);
	}
	for (GSList *step = closed; step; step = step->next) {
		int error = reopen(nodes, step->data);

		if (error)
			return error;
	}
	return held_fd(node);
}

int node_look_up(struct nodes *nodes, struct node *directory, const char *name, struct node **node,
		 struct statx *status)
{
	int parent = node_fd(nodes, directory), fd, error;

	if (parent < 0)
		return parent;
	error = directory->sealed ? -EACCES : status_at(parent, name, status);
	if (error)
		return error;
	*node = find(nodes, directory, name, status);
	if (*node && held_fd(*node) >= 0) {
		node_fd(nodes, *node);
		return node_note(nodes, directory, name, status, node);
	}
	fd = open_child(parent, name, status->stx_mode, status);
	if (fd < 0)
		return fd == -EMFILE ? node_note(nodes, directory, name, status, node) : fd;
	error = node_note(nodes, directory, name, status, node);
	if (error || (*node)->fd >= 0)
		close(fd);
	else
		keep_fd(nodes, *node, fd);
	return error;
}

struct node *node_at(struct nodes *nodes, struct node *directory, const char *name)
{
	int fd = node_fd(nodes, directory);
	struct statx status;
	struct node *node = fd < 0 || status_at(fd, name, &status) ?
				    NULL :
				    find(nodes, directory, name, &status);

	return node && node->lookups ? node : NULL;
}

void node_unlinked(struct nodes *nodes, struct node *node, const struct node *directory,
		   const char *name)
{
	struct statx status;

	/* The guest uses a FIFO or its working directory with no handle, and may still do so. */
	if (node->fd >= 0 && !status_at(node->fd, "", &status) && !status.stx_nlink)
		pin_fd(nodes, node);
	if (node->parent == directory && !g_strcmp0(node->name, name))
		node_move(nodes, node, NULL, NULL);
}

int node_status(struct nodes *nodes, struct node *node, struct statx *status)
{
	int fd = node_fd(nodes, node);
	int error = fd < 0 ? fd : status_at(fd, "", status);

	if (!error)
		node->birth_ns = birth_of(status);
	return error;
}

int node_status_at(struct nodes *nodes, const struct node *node, struct node *directory,
		   const char *name, struct statx *status)
{
	int fd = node_fd(nodes, directory);

	return fd < 0 || status_at(fd, name, status) || !is_node(node, status) ? -ESTALE : 0;
}

int node_status_by_name(struct nodes *nodes, struct node *node, struct statx *status)
{
	return node->parent ? node_status_at(nodes, node, node->parent, node->name, status) :
			      node_status(nodes, node, status);
}

void node_follow_name(struct nodes *nodes, struct node *node)
{
	int fd = node->parent && !node->handles.length ? node_fd(nodes, node->parent) : -1;
	struct statx status;

	/* The guest would keep a link's old target. */
	if (fd < 0 || S_ISLNK(node->type) || status_at(fd, node->name, &status) ||
	    is_node(node, &status) || node->type != (status.stx_mode & S_IFMT))
		return;
	close_fd(nodes, node);
	unlist_inode(nodes, node);
	node->device = device_of(&status);
	node->inode = status.stx_ino;
	node->birth_ns = birth_of(&status);
	node->cached.pages_match_stamp = false;
	g_hash_table_add(nodes->by_inode, node);
}

int node_open(struct nodes *nodes, struct node *node, int flags)
{
	int fd = node_fd(nodes, node);

	if (fd < 0)
		return fd;
	/* Opening a device or a FIFO could do anything, or wait for ever. */
	if (node->sealed || node->type != (flags & O_DIRECTORY ? S_IFDIR : S_IFREG))
		return -EACCES;
	if (node->zone != ZONE_WRITABLE && flags & (O_ACCMODE | O_TRUNC))
		return -EROFS;
	fd = open(fd_path(fd).text, flags | O_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* A view is one device to the guest, so files on others must not repeat its numbers. */
uint64_t node_inode_number(const struct nodes *nodes, const struct node *node, uint64_t inode)
{
	const struct node *top = nodes->views->pdata[node->view];

	return node->device == top->device ? inode : inode ^ (uint64_t)node->device << DEVICE_SHIFT;
}

struct handle *handle_new(struct nodes *nodes, struct node *node, int fd, int flags)
{
	struct handle *handle = g_new(struct handle, 1);

	*handle = (struct handle){ .id = ++nodes->last_id,
				   .node = node,
				   .fd = fd,
				   .access = flags & O_ACCMODE,
				   .appending = flags & O_APPEND };
	node->references++;
	g_queue_push_head(&node->handles, handle);
	g_hash_table_insert(nodes->handles, &handle->id, handle);
	return handle;
}

void handle_free(struct nodes *nodes, struct handle *handle)
{
	struct node *node = handle->node;

	g_queue_remove(&node->handles, handle);
	g_hash_table_remove(nodes->handles, &handle->id);
	release(nodes, node, 1);
}
