/* SPDX-License-Identifier: MIT */
/* A client of a VM's control socket. */
#ifndef MEASURE_CONTROL_H
#define MEASURE_CONTROL_H

#include <glib.h>
#include "monitor/protocol.h"

struct control {
	int fd;
	/* Optional: readable once the user has had enough. */
	int interrupt;
	/* Optional: gets samples, maps and files. Returns false for a senseless one. */
	bool (*on_data)(void *opaque, enum control_type type, const void *payload, size_t size);
	void *opaque;
	const char *event_names[CONTROL_MAX_EVENTS]; /* optional, for errors */

	bool held;
	uint64_t note;
	bool ended; /* the VM has gone, or there is an error */
	GError *error; /* the VM has refused a request, or talked nonsense; or NULL */
	bool interrupted;
	GBytes *final_counts; /* NULL unless it left them */

	GByteArray *input;
	GBytes *reply;
};

void control_init(struct control *control, int fd);

/* Ends the talk with this error, unless there is one already. */
void control_fail(struct control *control, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns the reply, or NULL if the VM has gone or the user gave up waiting. */
GBytes *control_ask(struct control *control, enum control_type type, const void *request,
		    size_t size);
/* For a reply that is empty. */
bool control_tell(struct control *control, enum control_type type, const void *request,
		  size_t size);

bool control_hello(struct control *control, struct control_welcome *welcome);

/* Returns NULL unless all of it could be read. */
GBytes *control_read(struct control *control, uint64_t address, uint64_t size);

/* Takes in what comes within that time, or -1 for any. Returns false at the end or an interrupt. */
bool control_wait(struct control *control, int timeout_ms);

#endif
