// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "monitor/send-queue.h"

void send_queue_init(struct send_queue *queue)
{
	*queue = (struct send_queue){ 0 };
	pthread_mutex_init(&queue->lock, NULL);
}

void send_queue_destroy(struct send_queue *queue)
{
	free(queue->bytes);
	pthread_mutex_destroy(&queue->lock);
}

static bool make_room(struct send_queue *queue, size_t size)
{
	size_t length = send_queue_length(queue);
	uint8_t *bytes;

	if (size <= queue->capacity - queue->end)
		return true;
	bytes = malloc(2 * (length + size));
	if (!bytes)
		return false;
	if (length)
		memcpy(bytes, queue->bytes + queue->start, length);
	free(queue->bytes);
	queue->bytes = bytes;
	queue->capacity = 2 * (length + size);
	queue->start = 0;
	queue->end = length;
	return true;
}

static void append(struct send_queue *queue, const void *data, size_t size)
{
	if (size)
		memcpy(queue->bytes + queue->end, data, size);
	queue->end += size;
}

void send_queue_add_locked(struct send_queue *queue, enum control_type type, const void *head,
			   size_t head_size, const void *tail, size_t tail_size)
{
	struct control_header header = { type, (uint32_t)(head_size + tail_size) };

	queue->broken = queue->broken || !make_room(queue, sizeof(header) + header.size);
	if (queue->broken)
		return;
	append(queue, &header, sizeof(header));
	append(queue, head, head_size);
	append(queue, tail, tail_size);
}

void send_queue_add(struct send_queue *queue, enum control_type type, const void *payload,
		    size_t size)
{
	pthread_mutex_lock(&queue->lock);
	send_queue_add_locked(queue, type, payload, size, NULL, 0);
	pthread_mutex_unlock(&queue->lock);
}

static void send_some(struct send_queue *queue, int fd)
{
	ssize_t sent;

	if (!send_queue_length(queue))
		return;
	sent = send(fd, queue->bytes + queue->start, send_queue_length(queue),
		    MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent < 0) {
		queue->broken |= errno != EAGAIN && errno != EINTR;
		return;
	}
	queue->start += sent;
	queue->sent += sent;
	if (!send_queue_length(queue))
		queue->start = queue->end = 0;
}

size_t send_queue_flush(struct send_queue *queue, int fd)
{
	size_t left;

	pthread_mutex_lock(&queue->lock);
	send_some(queue, fd);
	left = queue->broken ? SIZE_MAX : send_queue_length(queue);
	pthread_mutex_unlock(&queue->lock);
	return left;
}
