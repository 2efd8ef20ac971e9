// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include "agent/link.h"

/* With its header, the most that Linux's virtio console takes in one write. */
#define MAX_DATA (32768 - sizeof(struct message))

static size_t room(const struct link_buffer *buffer)
{
	return sizeof(buffer->bytes) - buffer->length;
}

static void append(struct link_buffer *buffer, const void *bytes, size_t length)
{
	if (length)
		memcpy(buffer->bytes + buffer->length, bytes, length);
	buffer->length += length;
}

static void consume(struct link_buffer *buffer, size_t length)
{
	buffer->length -= length;
	memmove(buffer->bytes, buffer->bytes + length, buffer->length);
}

static bool try_again(ssize_t result)
{
	return result < 0 && (errno == EAGAIN || errno == EINTR);
}

static void enqueue(struct link *link, struct message message, const void *payload)
{
	if (room(&link->out) < sizeof(message) + message.length)
		return;
	append(&link->out, &message, sizeof(message));
	append(&link->out, payload, message.length);
}

void link_send(struct link *link, enum message_type type, uint32_t value, const void *payload,
	       uint16_t length)
{
	enqueue(link, (struct message){ .type = type, .length = length, .value = value }, payload);
}

static void notify(struct link *link, int index, enum message_type type, uint32_t value)
{
	enqueue(link, (struct message){ .type = type, .stream = index, .value = value }, NULL);
}

void link_attach(struct link *link, int stream, enum stream_role role, int fd)
{
	link->streams[stream].role = role;
	link->streams[stream].fd = fd;
}

static void finish(struct link *link, int index)
{
	struct stream *stream = &link->streams[index];

	stream->role = STREAM_IDLE;
	if (link->on_finish)
		link->on_finish(link->opaque, index, stream->fd);
}

static bool may_send(const struct link *link, const struct stream *stream)
{
	/* Data leaves part of the queue free, for messages. */
	return stream->role == STREAM_SENDING && stream->in_flight + MAX_DATA <= LINK_WINDOW &&
	       room(&link->out) >= 2 * MAX_DATA;
}

static bool may_deliver(const struct stream *stream)
{
	return stream->role == STREAM_RECEIVING && stream->received.length;
}

bool link_receiving(const struct link *link)
{
	for (int i = 0; i < LINK_STREAMS; i++)
		if (link->streams[i].role == STREAM_RECEIVING)
			return true;
	return false;
}

bool link_holds_data(const struct link *link)
{
	for (int i = 0; i < LINK_STREAMS; i++)
		if (may_deliver(&link->streams[i]))
			return true;
	return false;
}

static void send_data(struct link *link, int index)
{
	struct stream *stream = &link->streams[index];
	char bytes[MAX_DATA];
	ssize_t length = read(stream->fd, bytes, sizeof(bytes));

	if (try_again(length))
		return;
	/* An error is an end too: that is how a terminal reports one. */
	if (length <= 0) {
		notify(link, index, MESSAGE_END, 0);
		finish(link, index);
		return;
	}
	if (link->on_read)
		link->on_read(link->opaque, bytes, length);
	stream->in_flight += length;
	enqueue(link, (struct message){ .type = MESSAGE_DATA, .stream = index, .length = length },
		bytes);
}

/* Returns how much could be written without blocking, or -1. */
static ssize_t write_some(int fd, const char *bytes, size_t length)
{
	/* Of a blocking pipe, poll() promises room for PIPE_BUF bytes and no more. */
	size_t piece = fcntl(fd, F_GETFL) & O_NONBLOCK ? length : PIPE_BUF;
	struct pollfd writable = { .fd = fd, .events = POLLOUT };
	size_t done = 0;

	do {
		ssize_t written = write(fd, bytes + done, MIN(piece, length - done));

		if (try_again(written))
			break;
		if (written < 0)
			return -1;
		done += written;
	} while (done < length && poll(&writable, 1, 0) > 0);
	return (ssize_t)done;
}

static void deliver_data(struct link *link, int index)
{
	struct stream *stream = &link->streams[index];
	ssize_t written = write_some(stream->fd, stream->received.bytes, stream->received.length);

	if (written < 0) {
		stream->error = errno;
		notify(link, index, MESSAGE_UNWANTED, 0);
		finish(link, index);
		return;
	}
	consume(&stream->received, written);
	notify(link, index, MESSAGE_WRITTEN, written);
	if (stream->ended && !stream->received.length)
		finish(link, index);
}

/* Messages for a stream that this end has finished with may still be on their way. */
static bool handle(struct link *link, const struct message *message, const char *payload)
{
	struct stream *stream;

	if (message->stream >= LINK_STREAMS)
		return false;
	stream = &link->streams[message->stream];

	switch (message->type) {
	case MESSAGE_DATA:
		if (stream->role != STREAM_RECEIVING)
			return true;
		stream->total += message->length;
		if (message->length > room(&stream->received) ||
		    (stream->limit && stream->total > stream->limit))
			return false;
		append(&stream->received, payload, message->length);
		return true;
	case MESSAGE_WRITTEN:
		if (message->value > stream->in_flight)
			return false;
		stream->in_flight -= message->value;
		return true;
	case MESSAGE_END:
		stream->ended = true;
		if (stream->role == STREAM_RECEIVING && !stream->received.length)
			finish(link, message->stream);
		return true;
	case MESSAGE_UNWANTED:
		if (stream->role == STREAM_SENDING)
			finish(link, message->stream);
		return true;
	default:
		return link->on_message(link->opaque, message, payload);
	}
}

static void receive(struct link *link)
{
	struct link_buffer *in = &link->in;
	ssize_t length = read(link->fd, in->bytes + in->length, room(in));
	struct message message;
	size_t done = 0;

	if (try_again(length))
		return;
	if (length <= 0) {
		link->hung_up = true;
		return;
	}
	in->length += length;
	while (!link->garbled && in->length - done >= sizeof(message)) {
		memcpy(&message, in->bytes + done, sizeof(message));
		if (in->length - done < sizeof(message) + message.length)
			break;
		link->garbled = !handle(link, &message, in->bytes + done + sizeof(message));
		done += sizeof(message) + message.length;
	}
	consume(in, done);
}

static void transmit(struct link *link)
{
	ssize_t written = write(link->fd, link->out.bytes, link->out.length);

	/* After a failure, receive() reads what is left and then finds the hang-up. */
	if (!try_again(written))
		consume(&link->out, written < 0 ? link->out.length : (size_t)written);
}

void link_prepare(const struct link *link, struct pollfd *fds)
{
	for (int i = 0; i < LINK_STREAMS; i++) {
		const struct stream *stream = &link->streams[i];

		if (may_send(link, stream))
			fds[i] = (struct pollfd){ .fd = stream->fd, .events = POLLIN };
		else if (may_deliver(stream))
			fds[i] = (struct pollfd){ .fd = stream->fd, .events = POLLOUT };
		else
			fds[i] = (struct pollfd){ .fd = -1 };
	}
	fds[LINK_STREAMS] = (struct pollfd){
		.fd = link->hung_up ? -1 : link->fd,
		.events = link->out.length ? POLLIN | POLLOUT : POLLIN,
	};
}

void link_dispatch(struct link *link, const struct pollfd *fds)
{
	for (int i = 0; i < LINK_STREAMS; i++) {
		if (fds[i].revents && may_send(link, &link->streams[i]))
			send_data(link, i);
		else if (fds[i].revents && may_deliver(&link->streams[i]))
			deliver_data(link, i);
	}
	if (fds[LINK_STREAMS].revents & ~POLLOUT)
		receive(link);
	if (link->out.length)
		transmit(link);
}
