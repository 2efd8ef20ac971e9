// SPDX-License-Identifier: MIT
#include <string.h>
#include "files/leases.h"
#include "files/neutral.h"
#include "files/notifications.h"

#define SECOND (1000 * MILLISECOND)
#define SHORT_LEASE (10 * MILLISECOND)
#define READ_ONLY_LEASE SECOND
/* It ends all the same, as a watch misses what is done through a hard link made elsewhere. */
#define WATCHED_LEASE (30 * SECOND)
/* overlayfs fails for good on a name below that turns out to have changed. */
#define ENDLESS_LEASE (SECOND << 31)
/* The guest measures a lease in its timer's ticks, which a busy host delays. */
#define LEASE_MEMORY (SHORT_LEASE + 200 * MILLISECOND)
#define MAX_SHORT_LEASES 262144

#define USES_BEFORE_WATCHING 16
/* After a change by the host, leases there are short, or the guest would do nothing but refresh. */
#define BUSY_SPELL (200 * MILLISECOND)

/* How long a file's times can stay the same while it changes. */
#define HOST_TICK (20 * MILLISECOND)
#define COARSEST_TIMES (2 * SECOND)

static struct stamp stamp_of(const struct statx *status)
{
	return (struct stamp){ .size = status->stx_size,
			       .modified_ns = nanoseconds(status->stx_mtime),
			       .changed_ns = nanoseconds(status->stx_ctime),
			       .mode = status->stx_mode,
			       .uid = status->stx_uid,
			       .gid = status->stx_gid,
			       .links = status->stx_nlink };
}

static bool same_contents(struct stamp a, struct stamp b)
{
	return a.size == b.size && a.modified_ns == b.modified_ns;
}

static bool is_racy(const struct file_server *server, const struct statx *status)
{
	int64_t step = status->stx_ctime.tv_nsec ? HOST_TICK : COARSEST_TIMES;
	int64_t now = g_get_real_time() * 1000, changed = nanoseconds(status->stx_ctime);

	return !server->config.repeatable && changed > now - step && changed < now + step;
}

bool attributes_are_old(const struct node *node, const struct statx *status)
{
	struct stamp old = node->cached.attributes, now = stamp_of(status);

	return old.mode != now.mode || old.uid != now.uid || old.gid != now.gid ||
	       (node->cached.has_size && (old.size != now.size || old.links != now.links)) ||
	       (node->cached.has_times && old.modified_ns != now.modified_ns);
}

bool pages_are_old(const struct file_server *server, const struct node *node,
		   const struct statx *status)
{
	struct stamp old = node->cached.pages, now = stamp_of(status);

	/* Whether a rename changes the time of change is down to the host's clock. */
	return node->cached.has_pages &&
	       !(node->cached.pages_match_stamp && same_contents(old, now) &&
		 (server->config.repeatable || old.changed_ns == now.changed_ns));
}

static int64_t now_ns(const struct file_server *server)
{
	return server->config.guest_time_ns(server->config.opaque);
}

void forget_old_leases(struct file_server *server)
{
	int64_t horizon = now_ns(server) - LEASE_MEMORY;
	GQueue *leases = &server->short_leases;

	while (leases->length > MAX_SHORT_LEASES ||
	       (leases->head && ((struct short_lease *)leases->head->data)->given_ns < horizon))
		g_free(g_queue_pop_head(leases));
}

/* Without a directory, it is on the node's attributes. */
static int64_t give_short_lease(struct file_server *server, const struct node *node,
				const struct node *directory, const char *name)
{
	struct short_lease *lease = g_malloc(sizeof(*lease) + strlen(name) + 1);

	*lease = (struct short_lease){ now_ns(server), node->id, directory ? directory->id : 0 };
	g_stpcpy(lease->name, name);
	g_queue_push_tail(&server->short_leases, lease);
	forget_old_leases(server);
	return SHORT_LEASE;
}

static struct fuse_attr describe(struct file_server *server, const struct node *node,
				 const struct statx *status)
{
	/* One run would change the access times for the next. */
	struct statx_timestamp accessed =
		server->config.repeatable ? status->stx_mtime : status->stx_atime;

	return (struct fuse_attr){
		.ino = neutral_inode_number(server, node, status->stx_ino),
		.size = status->stx_size,
		.blocks = status->stx_blocks,
		.atime = accessed.tv_sec,
		.mtime = status->stx_mtime.tv_sec,
		.ctime = status->stx_ctime.tv_sec,
		.atimensec = accessed.tv_nsec,
		.mtimensec = status->stx_mtime.tv_nsec,
		.ctimensec = status->stx_ctime.tv_nsec,
		.mode = status->stx_mode,
		.nlink = status->stx_nlink,
		.uid = status->stx_uid,
		.gid = status->stx_gid,
		.rdev = makedev(status->stx_rdev_major, status->stx_rdev_minor),
		.blksize = status->stx_blksize,
	};
}

void note_change_by_host(struct file_server *server, struct node *directory)
{
	directory->cached.busy_until_ns = now_ns(server) + BUSY_SPELL;
}

static bool relies_on_watch(const struct file_server *server, const struct node *directory)
{
	return directory->cached.watch && now_ns(server) >= directory->cached.busy_until_ns;
}

static bool is_watched(const struct file_server *server, const struct node *node)
{
	const struct cached *cached = &node->cached;

	if (S_ISDIR(node->type))
		return relies_on_watch(server, node);
	return cached->attributes.links == 1 && !cached->racy && node->parent &&
	       relies_on_watch(server, node->parent) &&
	       watch_get_name(node->parent->cached.watch, node->name) == node->id;
}

static int64_t attribute_lease(struct file_server *server, const struct node *node)
{
	if (node->cached.skewed || (node->cached.contended && node->handles.length))
		return 0;
	if (node->zone != ZONE_WRITABLE)
		return READ_ONLY_LEASE;
	return is_watched(server, node) ? WATCHED_LEASE : give_short_lease(server, node, NULL, "");
}

static int64_t name_lease(struct file_server *server, const struct node *directory,
			  const char *name, const struct node *node)
{
	bool watched = relies_on_watch(server, directory);

	if (directory->zone != ZONE_WRITABLE)
		return directory->zone == ZONE_UNDER_OVERLAY ? ENDLESS_LEASE : READ_ONLY_LEASE;
	watch_set_name(directory->cached.watch, name, watched ? node->id : 0);
	return watched ? WATCHED_LEASE : give_short_lease(server, node, directory, name);
}

struct fuse_attr_out lease_attributes(struct file_server *server, struct node *node,
				      const struct statx *status, bool for_data)
{
	struct fuse_attr_out out = { .attr = describe(server, node, status) };
	struct cached *cached = &node->cached;
	bool same = same_contents(cached->attributes, stamp_of(status));
	int64_t lease;

	neutral_disguise(server, node, status, &out.attr);
	cached->contended |=
		cached->has_times && !same && node->handles.length && S_ISREG(node->type);
	/* Linux drops a file's pages when its time differs. With no lease, no stat sees it. */
	cached->skewed = for_data && cached->racy && cached->has_pages && same && !cached->skewed;
	out.attr.mtimensec ^= cached->skewed;
	cached->racy = is_racy(server, status) || (cached->racy && cached->has_pages && !for_data);
	cached->attributes = stamp_of(status);
	cached->has_size = cached->has_times = true;

	lease = attribute_lease(server, node);
	cached->watched = lease == WATCHED_LEASE;
	out.attr_valid = lease / SECOND;
	out.attr_valid_nsec = lease % SECOND;
	return out;
}

struct fuse_entry_out lease_entry(struct file_server *server, const struct node *directory,
				  const char *name, struct node *node, const struct statx *status)
{
	int64_t lease = name ? name_lease(server, directory, name, node) : SHORT_LEASE;
	struct fuse_attr_out attributes = lease_attributes(server, node, status, false);

	return (struct fuse_entry_out){ .nodeid = node->id,
					.entry_valid = lease / SECOND,
					.entry_valid_nsec = lease % SECOND,
					.attr_valid = attributes.attr_valid,
					.attr_valid_nsec = attributes.attr_valid_nsec,
					.attr = attributes.attr };
}

struct fuse_entry_out lease_absence(void)
{
	int64_t lease = READ_ONLY_LEASE;

	return (struct fuse_entry_out){ .entry_valid = lease / SECOND,
					.entry_valid_nsec = lease % SECOND };
}

void lease_moved(struct file_server *server, struct node *directory, const char *name,
		 const struct node *node, bool watched)
{
	watch_set_name(directory->cached.watch, name, node && watched ? node->id : 0);
	if (node && !watched)
		give_short_lease(server, node, directory, name);
	else if (watched && (!node || !directory->cached.watch))
		notify_node(server, NOTIFY_LOOK_UP, directory, name);
}

/* In a repeatable run, whether the host has a watch to spare must not matter. */
static void start_watching(struct file_server *server, struct node *directory)
{
	struct cached *cached = &directory->cached;
	int fd;

	if (cached->uses >= USES_BEFORE_WATCHING)
		return;
	cached->uses = USES_BEFORE_WATCHING;
	fd = directory->zone == ZONE_WRITABLE && !server->config.repeatable ?
		     node_fd(&server->nodes, directory) :
		     -1;
	if (fd >= 0)
		cached->watch = watch_new(&server->nodes.watches, directory, fd_path(fd).text);
}

void note_directory_use(struct file_server *server, struct node *directory)
{
	if (directory->cached.uses + 1 < USES_BEFORE_WATCHING)
		directory->cached.uses++;
	else
		start_watching(server, directory);
}

bool may_cache_listing(struct file_server *server, const struct handle *handle)
{
	struct statx status;

	start_watching(server, handle->node);
	return handle->node->cached.watch && !status_at(handle->fd, "", &status) &&
	       !is_racy(server, &status);
}

void note_write_back(struct node *node)
{
	node->cached.has_times = node->cached.pages_match_stamp = false;
}

void note_change_by_guest(struct node *node)
{
	note_write_back(node);
	node->cached.has_size = false;
}

void note_pages_read(struct file_server *server, const struct handle *handle)
{
	struct cached *cached = &handle->node->cached;
	struct statx status;

	if (cached->has_pages)
		return;
	/* A read costs the file its access time, and a new listing brings those back cheaply. */
	if (S_ISREG(handle->node->type) && handle->node->parent)
		handle->node->parent->cached.pages_match_stamp = false;
	cached->has_pages = true;
	cached->pages_match_stamp =
		!status_at(handle->fd, "", &status) && !is_racy(server, &status);
	if (cached->pages_match_stamp)
		cached->pages = stamp_of(&status);
}
