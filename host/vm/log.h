/* SPDX-License-Identifier: MIT */
/* Output that is worth showing only after a failure: QEMU's stderr, the guest's console. */
#ifndef VM_LOG_H
#define VM_LOG_H

#include <glib.h>
#include <stdbool.h>

struct log {
	int fd; /* -1 after its end */
	const char *shown; /* lines that start so are shown at once; may be NULL */
	const char *kept; /* the first lines that start so are not dropped; may be NULL */
	GString *partial;
	GQueue lines; /* only the latest, so that a guest cannot use up memory */
};

/* Takes over @fd. */
void log_open(struct log *log, int fd, const char *shown);
/* Reads once, without blocking. Returns whether there was anything. */
bool log_read(struct log *log);
/* Reads what is left, now that the writer has gone. */
void log_drain(struct log *log);
/* Returns the rest of the last line that holds @text, from there on, or NULL. */
const char *log_find(const struct log *log, const char *text);
/* Removes the lines that hold @text. */
void log_forget(struct log *log, const char *text);
/* Shows the lines that were not shown at once. */
void log_replay(const struct log *log);
/* Also for one that is all zeros. */
void log_free(struct log *log);

#endif
