// SPDX-License-Identifier: MIT
#include <unistd.h>
#include "files/record-locks.h"

#define MAX_RANGES 16384

struct record_locks {
	int fd;
	bool exclusive;
	GArray *list; /* struct record_lock, by start */
};

/*
 * SQLite's WAL mode and LMDB coordinate through a mapping of these files, and a guest's mapping is
 * not the host's memory. Each user holds some lock on the file, so the guest's first takes it all.
 */
static bool stands_for_shared_memory(const struct node *node)
{
	return node->name &&
	       (g_str_has_suffix(node->name, "-shm") || g_str_has_suffix(node->name, "lock.mdb") ||
		g_str_has_suffix(node->name, ".mdb-lock"));
}

static guint count(const struct node *node)
{
	return node->locks ? node->locks->list->len : 0;
}

static struct record_lock *lock_at(const struct node *node, guint index)
{
	return &g_array_index(node->locks->list, struct record_lock, index);
}

static bool overlap(struct fuse_file_lock a, struct fuse_file_lock b)
{
	return a.start <= b.end && b.start <= a.end;
}

static struct flock for_host(struct fuse_file_lock range)
{
	return (struct flock){
		.l_type = (short)range.type,
		.l_start = (off_t)range.start,
		.l_len = range.end == INT64_MAX ? 0 : (off_t)(range.end - range.start + 1),
	};
}

static int set_on_host(int fd, uint32_t type, uint64_t start, uint64_t end)
{
	struct flock lock = for_host((struct fuse_file_lock){ start, end, type, 0 });

	if (!fcntl(fd, F_OFD_SETLK, &lock))
		return 0;
	if (errno == EBADF)
		return -ENOLCK;
	return errno == EACCES ? -EAGAIN : -errno;
}

const struct record_lock *record_lock_rival(const struct node *node, const struct record_lock *lock)
{
	for (guint i = 0; lock->range.type != F_UNLCK && i < count(node); i++) {
		const struct record_lock *other = lock_at(node, i);

		if (other->owner != lock->owner && overlap(other->range, lock->range) &&
		    (other->range.type == F_WRLCK || lock->range.type == F_WRLCK))
			return other;
	}
	return NULL;
}

int record_lock_test(const struct handle *handle, struct record_lock *lock)
{
	const struct node *node = handle->node;
	const struct record_lock *rival = record_lock_rival(node, lock);
	struct flock found = for_host(lock->range);

	if (rival) {
		lock->range = rival->range;
		return 0;
	}
	if (fcntl(node->locks ? node->locks->fd : handle->fd, F_OFD_GETLK, &found))
		return -errno;
	/* A process of the host's has no id in the guest. */
	lock->range = (struct fuse_file_lock){
		.start = found.l_start,
		.end = found.l_len ? (uint64_t)found.l_start + found.l_len - 1 : INT64_MAX,
		.type = found.l_type,
	};
	return 0;
}

/* Later locks may be of either type, whichever handle comes first. */
static int start_locking(struct nodes *nodes, const struct handle *handle)
{
	struct node *node = handle->node;
	int fd = handle->access == O_RDWR ? -1 : node_open(nodes, node, O_RDWR);

	if (fd < 0)
		fd = fcntl(handle->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return -ENOLCK;
	node->locks = g_new(struct record_locks, 1);
	*node->locks = (struct record_locks){
		.fd = fd,
		.exclusive = stands_for_shared_memory(node),
		.list = g_array_new(FALSE, FALSE, sizeof(struct record_lock)),
	};
	if (!node->locks->exclusive)
		return 0;
	/* A guest that can only read needs only to keep writers out. */
	return set_on_host(fd, (fcntl(fd, F_GETFL) & O_ACCMODE) ? F_WRLCK : F_RDLCK, 0, INT64_MAX);
}

void record_locks_free(struct node *node)
{
	if (!node->locks)
		return;
	/* A handle may share the open file description. */
	set_on_host(node->locks->fd, F_UNLCK, 0, INT64_MAX);
	close(node->locks->fd);
	g_array_unref(node->locks->list);
	g_clear_pointer(&node->locks, g_free);
}

static void insert(const struct node *node, struct record_lock lock)
{
	guint index = count(node);

	while (index && lock_at(node, index - 1)->range.start > lock.range.start)
		index--;
	g_array_insert_val(node->locks->list, index, lock);
}

/* Takes the range out of its owner's locks. Those of its type that it touches become part of it. */
static void carve(const struct node *node, struct record_lock *lock)
{
	struct fuse_file_lock range = lock->range;
	struct record_lock rests[2];
	guint kept = 0, rest_count = 0;

	for (guint i = 0; i < count(node); i++) {
		struct record_lock old = *lock_at(node, i);
		bool own = old.owner == lock->owner;

		if (own && old.range.type == range.type && old.range.start <= range.end + 1 &&
		    range.start <= old.range.end + 1) {
			lock->range.start = MIN(lock->range.start, old.range.start);
			lock->range.end = MAX(lock->range.end, old.range.end);
		} else if (own && overlap(old.range, range)) {
			if (old.range.start < range.start) {
				rests[rest_count] = old;
				rests[rest_count++].range.end = range.start - 1;
			}
			if (old.range.end > range.end) {
				rests[rest_count] = old;
				rests[rest_count++].range.start = range.end + 1;
			}
		} else {
			*lock_at(node, kept++) = old;
		}
	}
	g_array_set_size(node->locks->list, kept);
	while (rest_count)
		insert(node, rests[--rest_count]);
}

/* Lets the host have what no owner holds any more within the range. */
static void release_gaps(struct node *node, uint64_t start, uint64_t end)
{
	if (!count(node))
		record_locks_free(node);
	if (!node->locks || node->locks->exclusive)
		return;
	for (guint i = 0; i < count(node) && start <= end; i++) {
		struct fuse_file_lock held = lock_at(node, i)->range;

		if (held.start > start)
			set_on_host(node->locks->fd, F_UNLCK, start, MIN(held.start - 1, end));
		start = MAX(start, held.end + 1);
	}
	if (start <= end)
		set_on_host(node->locks->fd, F_UNLCK, start, end);
}

int record_lock_set(struct nodes *nodes, const struct handle *handle,
		    const struct record_lock *lock)
{
	struct fuse_file_lock range = lock->range;
	struct record_lock joined = *lock;
	struct node *node = handle->node;
	bool unlocking = range.type == F_UNLCK;
	int error = 0;

	if (unlocking && !node->locks)
		return 0;
	if (record_lock_rival(node, lock))
		return -EAGAIN;
	/* An unlock can split a range too, but must remain possible at the limit. */
	if (count(node) >= (unlocking ? 2 * MAX_RANGES : MAX_RANGES))
		return -ENOLCK;
	if (!node->locks)
		error = start_locking(nodes, handle);
	if (!error && !unlocking && !node->locks->exclusive)
		error = set_on_host(node->locks->fd, range.type, range.start, range.end);
	if (!error)
		carve(node, &joined);
	if (!error && !unlocking)
		insert(node, joined);
	if (unlocking || !count(node))
		release_gaps(node, range.start, range.end);
	return error;
}

static bool is_meant(const struct record_lock *lock, const struct handle *handle,
		     const uint64_t *owner)
{
	return owner ? lock->owner == *owner : lock->handle == handle->id;
}

bool record_locks_held(const struct handle *handle, const uint64_t *owner)
{
	for (guint i = 0; i < count(handle->node); i++)
		if (is_meant(lock_at(handle->node, i), handle, owner))
			return true;
	return false;
}

void record_locks_drop(const struct handle *handle, const uint64_t *owner)
{
	struct node *node = handle->node;
	guint kept = 0;

	if (!node->locks)
		return;
	for (guint i = 0; i < count(node); i++)
		if (!is_meant(lock_at(node, i), handle, owner))
			*lock_at(node, kept++) = *lock_at(node, i);
	g_array_set_size(node->locks->list, kept);
	release_gaps(node, 0, INT64_MAX);
}

bool record_locks_exclusive(const struct node *node)
{
	return node->locks && node->locks->exclusive;
}

bool record_lock_weakens(const struct node *node, const struct record_lock *lock)
{
	for (guint i = 0; lock->range.type != F_WRLCK && i < count(node); i++) {
		const struct record_lock *old = lock_at(node, i);

		if (old->owner == lock->owner && overlap(old->range, lock->range) &&
		    old->range.type != lock->range.type)
			return true;
	}
	return false;
}

bool record_locks_outlast(const struct node *node, const struct record_lock *unlock)
{
	for (guint i = 0; i < count(node); i++) {
		const struct record_lock *lock = lock_at(node, i);

		if (lock->owner != unlock->owner || !overlap(lock->range, unlock->range))
			return true;
	}
	return false;
}
