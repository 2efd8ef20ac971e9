// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "monitor/outbox.h"

static bool make_room(struct outbox *outbox, size_t size)
{
	size_t length = outbox_length(outbox);
	uint8_t *bytes;

	if (size <= outbox->capacity - outbox->end)
		return true;
	bytes = malloc(2 * (length + size));
	if (!bytes)
		return false;
	if (length)
		memcpy(bytes, outbox->bytes + outbox->start, length);
	free(outbox->bytes);
	outbox->bytes = bytes;
	outbox->capacity = 2 * (length + size);
	outbox->start = 0;
	outbox->end = length;
	return true;
}

static void append(struct outbox *outbox, const void *data, size_t size)
{
	if (size)
		memcpy(outbox->bytes + outbox->end, data, size);
	outbox->end += size;
}

void outbox_add(struct outbox *outbox, enum control_type type, const void *head, size_t head_size,
		const void *tail, size_t tail_size)
{
	struct control_header header = { type, (uint32_t)(head_size + tail_size) };

	outbox->broken = outbox->broken || !make_room(outbox, sizeof(header) + header.size);
	if (outbox->broken)
		return;
	append(outbox, &header, sizeof(header));
	append(outbox, head, head_size);
	append(outbox, tail, tail_size);
}

void outbox_flush(struct outbox *outbox, int fd)
{
	ssize_t sent;

	if (!outbox_length(outbox))
		return;
	sent = send(fd, outbox->bytes + outbox->start, outbox_length(outbox),
		    MSG_DONTWAIT | MSG_NOSIGNAL);
	if (sent < 0) {
		outbox->broken |= errno != EAGAIN && errno != EINTR;
		return;
	}
	outbox->start += sent;
	outbox->sent += sent;
	if (!outbox_length(outbox))
		outbox->start = outbox->end = 0;
}
