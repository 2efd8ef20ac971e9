// SPDX-License-Identifier: MIT
#include <sys/file.h>
#include "files/locks.h"
#include "files/notifications.h"
#include "files/record-locks.h"
#include "files/refresh.h"

#define TICKS_PER_SIGNAL_CHECK 20
#define MAX_BLOCKED (FILE_SERVER_QUEUE / 2)
/* As far as Linux looks. */
#define MAX_DEADLOCK_STEPS 10

static bool is_flock(const struct request *request)
{
	return request->in.lock.lk_flags & FUSE_LK_FLOCK;
}

static struct record_lock lock_in(const struct request *request)
{
	const struct fuse_lk_in *in = &request->in.lock;

	return (struct record_lock){ .owner = in->owner, .handle = in->fh, .range = in->lk };
}

static bool is_valid(struct fuse_file_lock range)
{
	return range.start <= range.end && range.end <= INT64_MAX &&
	       (range.type == F_RDLCK || range.type == F_WRLCK || range.type == F_UNLCK);
}

int serve_getlk(struct request *request)
{
	struct record_lock lock = lock_in(request);
	int error = is_valid(lock.range) ? record_lock_test(request->handle, &lock) : -EINVAL;

	reply_add(request, &lock.range, sizeof(lock.range));
	return error;
}

void locks_tick(struct file_server *server)
{
	const struct worker *worker = &server->workers[QUEUE_FOR_NODES];

	server->retry_blocked = true;
	/* virtio-fs does not pass signals on, and not even SIGKILL ends a request. */
	if (++server->ticks % TICKS_PER_SIGNAL_CHECK || worker->done != worker->queued)
		return;
	for (const GList *item = server->blocked.head; item; item = item->next) {
		const struct request *request = item->data;

		notify(server, (struct notification){ .kind = NOTIFY_CHECK_SIGNALS,
						      .thread = request->header.pid,
						      .id = request->header.unique });
	}
}

int interrupt_wait(struct file_server *server, uint64_t id)
{
	for (const GList *item = server->blocked.head; item; item = item->next) {
		struct request *request = item->data;

		request->interrupted |= request->header.unique == id;
	}
	server->retry_blocked = true;
	return 0;
}

static const struct request *wait_of(const struct file_server *server, uint64_t owner)
{
	for (const GList *item = server->blocked.head; item; item = item->next) {
		const struct request *request = item->data;

		if (!is_flock(request) && request->in.lock.owner == owner)
			return request;
	}
	return NULL;
}

static bool would_deadlock(const struct request *request)
{
	const struct request *waiting = is_flock(request) ? NULL : request;

	for (int step = 0; waiting && step < MAX_DEADLOCK_STEPS; step++) {
		const struct node *node = node_named(waiting, waiting->header.nodeid);
		struct record_lock wanted = lock_in(waiting);
		const struct record_lock *rival = node ? record_lock_rival(node, &wanted) : NULL;

		if (rival && rival->owner == request->in.lock.owner)
			return true;
		waiting = rival ? wait_of(request->server, rival->owner) : NULL;
	}
	return false;
}

static int block(struct request *request)
{
	struct file_server *server = request->server;

	if (request->interrupted)
		return -EINTR;
	if (server->blocked.length >= MAX_BLOCKED)
		return -ENOLCK;
	if (would_deadlock(request))
		return -EDEADLK;
	request->has_blocked = true;
	g_queue_push_tail(&server->blocked, request);
	return WAITING;
}

static int set_flock(struct handle *handle, uint32_t type)
{
	int how = type == F_WRLCK ? LOCK_EX : type == F_RDLCK ? LOCK_SH : LOCK_UN;
	int error = outcome(flock(handle->fd, how | LOCK_NB));

	/* A change of type that fails has given up the old lock. */
	handle->has_flock = !error && type != F_UNLCK;
	return error;
}

/* Whether anybody outside the guest could gain a lock by this. */
static bool may_let_go(const struct request *request)
{
	struct record_lock lock = lock_in(request);

	if (is_flock(request))
		return request->handle->has_flock;
	if (record_locks_exclusive(request->node))
		return lock.range.type == F_UNLCK && !record_locks_outlast(request->node, &lock);
	return record_lock_weakens(request->node, &lock);
}

int serve_setlk(struct request *request)
{
	struct record_lock lock = lock_in(request);
	bool had_it_alone = !is_flock(request) && record_locks_exclusive(request->node);
	int result;

	if (!is_valid(lock.range))
		return -EINVAL;
	if (request->granted)
		return 0;
	if (!has_room_to_wait(request->server) && lock.range.type != F_UNLCK)
		return -ENOLCK;
	/* Once is enough, or a request that is tried again would be out of a signal's reach. */
	result = !request->has_blocked && may_let_go(request) ? await_write_back(request) : 0;
	if (result)
		return result;
	result = is_flock(request) ? set_flock(request->handle, lock.range.type) :
				     record_lock_set(nodes_of(request), request->handle, &lock);
	request->server->retry_blocked |= !result && lock.range.type != F_WRLCK;
	if (result == -EAGAIN && request->header.opcode == FUSE_SETLKW)
		return block(request);
	if (result || lock.range.type == F_UNLCK || had_it_alone)
		return result;
	request->granted = true;
	request->settled = false;
	return await_host_changes(request, request->node);
}

int give_up_locks(struct request *request, const uint64_t *owner)
{
	struct handle *handle = request->handle;
	bool flocked = !owner && handle->has_flock;

	if (!flocked && !record_locks_held(handle, owner))
		return 0;
	/* A close cannot fail to let go. */
	if (await_write_back(request) == WAITING)
		return WAITING;
	if (flocked)
		set_flock(handle, F_UNLCK);
	record_locks_drop(handle, owner);
	request->server->retry_blocked = true;
	return 0;
}
