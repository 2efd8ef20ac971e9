/* SPDX-License-Identifier: MIT */
/*
 * Carries streams, such as stdin and stdout, and messages over one byte channel. Both ends use this
 * code.
 *
 * A sender never has more of a stream in flight than the receiver can buffer, so a stream that
 * nobody reads holds up neither the others nor a signal.
 */
#ifndef AGENT_LINK_H
#define AGENT_LINK_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include "agent/protocol.h"

#define LINK_STREAMS 7
#define LINK_POLL_FDS (1 + LINK_STREAMS)
#define LINK_WINDOW 131072

struct link_buffer {
	size_t length;
	char bytes[LINK_WINDOW];
};

enum stream_role {
	STREAM_IDLE, /* not attached yet, or finished */
	STREAM_SENDING,
	STREAM_RECEIVING,
};

struct stream {
	enum stream_role role;
	int fd;
	int error; /* the errno of a failed write */
	bool ended; /* receiving: all data has arrived */
	size_t in_flight; /* sending */
	size_t limit, total; /* receiving: more than a limit that is not 0 breaks the protocol */
	struct link_buffer received;
};

/* Zero it, then set the first group of members. */
struct link {
	int fd; /* non-blocking */
	/* Returns false for a message that makes no sense. The payload may be unaligned. */
	bool (*on_message)(void *opaque, const struct message *message, const void *payload);
	/* Optional: sees what is about to be sent. */
	void (*on_read)(void *opaque, const char *bytes, size_t length);
	/* Optional: the link has finished with a stream. It never closes the descriptor itself. */
	void (*on_finish)(void *opaque, int stream, int fd);
	void *opaque;

	bool hung_up;
	bool garbled; /* the other end broke the protocol */
	struct link_buffer in, out;
	struct stream streams[LINK_STREAMS];
};

/* @fd may be blocking, as its flags may be shared with other processes. */
void link_attach(struct link *link, int stream, enum stream_role role, int fd);

/* Queues a message. It is dropped only if the other end has long stopped reading. */
void link_send(struct link *link, enum message_type type, uint32_t value, const void *payload,
	       uint16_t length);

/* Whether any stream that this end receives has yet to finish. */
bool link_receiving(const struct link *link);
/* Whether any data has arrived that is not written yet. */
bool link_holds_data(const struct link *link);

/* Call these before and after poll(), on LINK_POLL_FDS entries. */
void link_prepare(const struct link *link, struct pollfd *fds);
void link_dispatch(struct link *link, const struct pollfd *fds);

#endif
