/* SPDX-License-Identifier: MIT */
/*
 * A FUSE server for the host's files, which takes its requests from an untrusted guest. It knows
 * nothing of virtio or QEMU, has no threads, and answers at once unless a lock is in the way.
 */
#ifndef FILES_SERVER_H
#define FILES_SERVER_H

#include <glib.h>
#include <sys/uio.h>
#include "files/config.h"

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
