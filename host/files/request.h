/* SPDX-License-Identifier: MIT */
/* One FUSE request: a private copy of its arguments, and the room for its reply. */
#ifndef FILES_REQUEST_H
#define FILES_REQUEST_H

#include <errno.h>
#include <glib.h>
#include <linux/fuse.h>
#include <stdbool.h>
#include <sys/uio.h>
#include "files/protocol.h"

/* The most that one read or write moves. */
#define MAX_TRANSFER (1 << 20)

/* An operation returns 0, a negative errno, or this if it has put the request in a queue. */
#define WAITING 1

/* What is left of some of the guest's buffers. */
struct buffers {
	struct iovec *parts;
	size_t count;
};

struct request {
	struct file_server *server;
	void *token;
	unsigned int view;
	struct fuse_in_header header;
	union {
		uint64_t handle; /* most of these begin with one */
		struct fuse_copy_file_range_in copy;
		struct fuse_create_in create;
		struct fuse_fallocate_in fallocate;
		struct fuse_flush_in flush;
		struct fuse_forget_in forget;
		struct fuse_fsync_in fsync;
		struct fuse_getattr_in getattr;
		struct fuse_getxattr_in getxattr;
		struct fuse_init_in init;
		struct fuse_ioctl_in ioctl;
		struct fuse_link_in link;
		struct fuse_lk_in lock;
		struct fuse_lseek_in lseek;
		struct fuse_mkdir_in mkdir;
		struct fuse_mknod_in mknod;
		struct fuse_open_in open;
		struct fuse_read_in read;
		struct fuse_release_in release;
		struct fuse_rename2_in rename;
		struct fuse_setattr_in setattr;
		struct fuse_setxattr_in setxattr;
		struct fuse_write_in write;
	} in;
	/* What follows those: strings, and then any value. */
	char *text;
	const char *strings[2];
	const char *value;
	size_t value_size;

	struct buffers input, output, reply_header;
	size_t reply_size;

	/* Found anew each time the request is tried. */
	struct node *node;
	struct handle *handle;

	uint64_t awaited[NOTIFY_QUEUES]; /* it goes on when each worker's @done has reached this */
	bool settled; /* it has waited for its notifications */
	bool has_blocked, granted; /* for a lock */
	bool interrupted; /* a signal has ended that wait */
	struct iovec parts[];
};

/* Returns NULL if there is no whole header. Free it with request_free(). */
struct request *request_new(const struct iovec *input, size_t input_count,
			    const struct iovec *output, size_t output_count);
void request_free(struct request *request);

/* These consume the input, and fail if it is short. */
bool request_take(struct request *request, void *data, size_t size);
bool request_take_strings(struct request *request, unsigned int count);

void reply_add(struct request *request, const void *data, size_t size);
/* Writes the header, and returns the size of the whole reply. */
size_t reply_finish(struct request *request, int error);

size_t buffers_size(struct buffers buffers);
void buffers_skip(struct buffers *buffers, size_t size);
void buffers_limit(struct buffers *buffers, size_t size);

/* Turns a system call's result into an operation's. */
static inline int outcome(long result)
{
	return result < 0 ? -errno : 0;
}

#endif
