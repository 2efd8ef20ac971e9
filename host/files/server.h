/* SPDX-License-Identifier: MIT */
/*
 * A FUSE server for the host's files, which takes its requests from an untrusted guest. It knows
 * nothing of virtio or QEMU, has no threads, and answers at once unless a lock is in the way.
 */
#ifndef FILES_SERVER_H
#define FILES_SERVER_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

/* Fewer than this many requests are ever left waiting, so a queue of this size never fills. */
#define FILE_SERVER_QUEUE 1024

struct file_server_config {
	/* The directory at the top of each view: see protocol.h. NULL ends each list. */
	char *const *views;
	char *const *writable;
	char *const *overlaid; /* by the guest, which may not write there */
	/* Lets neither the host's clock nor its access times steer the guest. */
	bool repeatable;
	size_t max_nodes; /* files that the guest may know of at once */

	/* The request's buffers are free again, and the reply takes @size bytes of them. */
	void (*complete)(void *opaque, void *token, size_t size);
	int64_t (*guest_time_ns)(void *opaque);
	/* Asks for a call of file_server_tick() at that time, in place of any other. */
	void (*set_timer)(void *opaque, int64_t time_ns);
	/* Data is lost that the guest takes for written. It must run no further. */
	void (*fail)(void *opaque, const char *why);
	void *opaque;
};

struct file_server *file_server_new(const struct file_server_config *config, GError **error);
/* Completes the requests that are waiting, with an error. */
void file_server_free(struct file_server *server);

/*
 * Takes a request from that view's device. The buffers must last until it is complete, and the
 * guest may change them meanwhile.
 */
void file_server_take(struct file_server *server, unsigned int view, const struct iovec *input,
		      size_t input_count, const struct iovec *output, size_t output_count,
		      void *token);
void file_server_tick(struct file_server *server);

#endif
