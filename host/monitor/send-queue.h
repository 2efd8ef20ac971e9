/* SPDX-License-Identifier: MIT */
/* The messages that wait for one client. */
#ifndef MONITOR_SEND_QUEUE_H
#define MONITOR_SEND_QUEUE_H

#include <pthread.h>

#include "monitor/protocol.h"

/* Past this many bytes waiting, a client loses samples. */
#define MAX_BACKLOG (64u << 20)

struct send_queue {
	/* vCPUs take this to add samples, so it also guards the client's sampler. */
	pthread_mutex_t lock;
	uint8_t *bytes;
	size_t start, end, capacity;
	uint64_t sent; /* in all */
	bool broken; /* by the socket, or for lack of memory */
};

void send_queue_init(struct send_queue *queue);
void send_queue_destroy(struct send_queue *queue);

/* These two take the lock. */
void send_queue_add(struct send_queue *queue, enum control_type type, const void *payload,
		    size_t size);
/*
 * Sends what the socket takes without waiting. Returns how many bytes still wait, or SIZE_MAX if
 * they never will be sent.
 */
size_t send_queue_flush(struct send_queue *queue, int fd);

/* The caller of these two has the lock. The payload is the two parts, one after the other. */
void send_queue_add_locked(struct send_queue *queue, enum control_type type, const void *head,
			   size_t head_size, const void *tail, size_t tail_size);

static inline size_t send_queue_length(const struct send_queue *queue)
{
	return queue->end - queue->start;
}

#endif
