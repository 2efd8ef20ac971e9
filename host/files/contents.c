// SPDX-License-Identifier: MIT
#include <unistd.h>
#include "files/attributes.h"
#include "files/contents.h"
#include "files/leases.h"
#include "files/notifications.h"
#include "files/refresh.h"

/* The whole guest waits meanwhile, and programs go on after a short copy. */
#define MAX_COPY (64 << 20)

/* Before Linux 6.6, direct I/O neither writes back nor drops the pages that it passes by. */
static int prepare_direct_io(struct request *request, operation *await)
{
	return request->server->direct_io_minds_pages ? 0 : await(request);
}

int serve_read(struct request *request)
{
	const struct fuse_read_in *in = &request->in.read;
	struct buffers *room = &request->output;
	ssize_t length;

	/* Only direct I/O names its owner. */
	if (!(in->read_flags & FUSE_READ_LOCKOWNER))
		note_pages_read(request->server, request->handle);
	else if (prepare_direct_io(request, await_own_write_back) == WAITING)
		return WAITING;
	buffers_limit(room, in->size);
	length = preadv(request->handle->fd, room->parts, (int)room->count, (off_t)in->offset);
	request->reply_size = MAX(length, 0);
	return outcome(length);
}

/* fcntl() can change this in the guest, and write-back uses whichever handle there is. */
static int set_appending(struct handle *handle, bool appending)
{
	if (handle->appending != appending && fcntl(handle->fd, F_SETFL, appending ? O_APPEND : 0))
		return -errno;
	handle->appending = appending;
	return 0;
}

static int reply_written(struct request *request, ssize_t length)
{
	reply_add(request, &(struct fuse_write_out){ .size = length },
		  sizeof(struct fuse_write_out));
	return 0;
}

/* Linux keeps the attributes of a file that it has failed to change. */
static int reply_change(struct request *request, struct node *node, ssize_t length)
{
	if (length < 0)
		return -errno;
	note_change_by_guest(node);
	return reply_written(request, length);
}

static int write_whole(int fd, struct buffers *data, uint64_t offset)
{
	while (buffers_size(*data)) {
		ssize_t length = pwritev(fd, data->parts, (int)data->count, (off_t)offset);

		if (length <= 0)
			return length ? -errno : -EIO;
		buffers_skip(data, length);
		offset += length;
	}
	return 0;
}

/* No program waits for this write, so none would hear of its failure before it did more harm. */
static int write_back(struct request *request)
{
	struct file_server *server = request->server;
	struct handle *handle = request->handle;
	ssize_t size = (ssize_t)buffers_size(request->input);
	int error = set_appending(handle, false) ?:
			    write_whole(handle->fd, &request->input, request->in.write.offset);
	g_autofree char *path = NULL, *why = NULL;

	note_write_back(request->node);
	if (!error)
		return reply_written(request, size);
	path = g_file_read_link(fd_path(handle->fd).text, NULL);
	why = g_strdup_printf("cannot write back the guest's mapping of %s: %s", path ?: "a file",
			      g_strerror(-error));
	server->failed = true;
	server->config.fail(server->config.opaque, g_strdelimit(why, "\n", '?'));
	return error;
}

int serve_write(struct request *request)
{
	const struct fuse_write_in *in = &request->in.write;
	struct handle *handle = request->handle;
	struct buffers *data = &request->input;
	int sync = (in->flags & O_SYNC) == O_SYNC ? RWF_SYNC : in->flags & O_DSYNC ? RWF_DSYNC : 0;
	int error;

	if (!(in->write_flags & FUSE_WRITE_LOCKOWNER))
		request->node->cached.has_pages = true;
	else if (prepare_direct_io(request, await_dropped_pages) == WAITING)
		return WAITING;
	buffers_limit(data, in->size);
	if (in->write_flags & FUSE_WRITE_CACHE)
		return write_back(request);
	error = in->offset > INT64_MAX ? -EINVAL : set_appending(handle, in->flags & O_APPEND);
	if (error)
		return error;
	if (in->write_flags & FUSE_WRITE_KILL_SUIDGID &&
	    request->node->cached.attributes.mode & (S_ISUID | S_ISGID))
		drop_privilege_bits(handle->fd);
	return reply_change(
		request, request->node,
		pwritev2(handle->fd, data->parts, (int)data->count, (off_t)in->offset, sync));
}

int serve_fsync(struct request *request)
{
	int fd = request->handle->fd;

	return outcome(request->in.fsync.fsync_flags & FUSE_FSYNC_FDATASYNC ? fdatasync(fd) :
									      fsync(fd));
}

int serve_syncfs(struct request *request)
{
	int fd, error;

	/* All that init wants is the guest's own write-back, which comes before this. */
	if (is_from_agent(request) || request->node->view == READ_ONLY_VIEW)
		return 0;
	fd = node_open(nodes_of(request), request->node, O_RDONLY | O_DIRECTORY);
	if (fd < 0) {
		sync();
		return 0;
	}
	error = outcome(syncfs(fd));
	close(fd);
	return error;
}

int serve_fallocate(struct request *request)
{
	const struct fuse_fallocate_in *in = &request->in.fallocate;

	if (fallocate(request->handle->fd, (int)in->mode, (off_t)in->offset, (off_t)in->length))
		return -errno;
	note_change_by_guest(request->node);
	return 0;
}

int serve_lseek(struct request *request)
{
	const struct fuse_lseek_in *in = &request->in.lseek;
	off_t offset;

	/* cp skips holes, and what a mapping has stored in one is not on the host yet. */
	if (await_own_write_back(request) == WAITING)
		return WAITING;
	offset = lseek(request->handle->fd, (off_t)in->offset, (int)in->whence);
	if (offset < 0)
		return -errno;
	reply_add(request, &(struct fuse_lseek_out){ offset }, sizeof(struct fuse_lseek_out));
	return 0;
}

int serve_copy_file_range(struct request *request)
{
	const struct fuse_copy_file_range_in *in = &request->in.copy;
	struct handle *target = handle_by_id(nodes_of(request), in->fh_out);
	off_t from = (off_t)in->off_in, to = (off_t)in->off_out;
	int error = target ? set_appending(target, false) : -EBADF;

	if (error)
		return error;
	return reply_change(request, target->node,
			    copy_file_range(request->handle->fd, &from, target->fd, &to,
					    MIN(in->len, MAX_COPY), 0));
}
