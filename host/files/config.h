/* SPDX-License-Identifier: MIT */
/* What the file server and its embedder need to know of each other. */
#ifndef FILES_CONFIG_H
#define FILES_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fewer than this many requests are ever left waiting, so a queue of this size never fills. */
#define FILE_SERVER_QUEUE 1024

struct file_server_config {
	/* The directory at the top of each view: see protocol.h. NULL ends each list. */
	char *const *views;
	char *const *writable;
	char *const *overlaid; /* by the guest, which may not write there */
	/* Lets neither the host's clock nor its access times steer the guest. */
	bool repeatable;
	/* Unless this is NULL, files are shown as neutral.h says, and all belong to @owner. */
	const char *checkout;
	uint32_t owner;
	int job; /* what FILES_READ_JOB reads, or -1 */
	int programs; /* gets the path of each ELF file that is opened, and a NUL; or -1 */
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

#endif
