/* SPDX-License-Identifier: MIT */
/* The messages that wait for one client. */
#ifndef MONITOR_OUTBOX_H
#define MONITOR_OUTBOX_H

#include "monitor/protocol.h"

struct outbox {
	uint8_t *bytes;
	size_t start, end, capacity;
	uint64_t sent; /* in all */
	bool broken; /* by the socket, or for lack of memory */
};

static inline size_t outbox_length(const struct outbox *outbox)
{
	return outbox->end - outbox->start;
}

/* The payload is the two parts, one after the other. */
void outbox_add(struct outbox *outbox, enum control_type type, const void *head, size_t head_size,
		const void *tail, size_t tail_size);

/* Sends what the socket takes without waiting. */
void outbox_flush(struct outbox *outbox, int fd);

#endif
