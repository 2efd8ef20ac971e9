/* SPDX-License-Identifier: MIT */
/* What the caller's stdin, stdout and stderr are, and how the guest's terminal stands in. */
#ifndef VM_TERMINAL_H
#define VM_TERMINAL_H

#include <stdbool.h>
#include <glib.h>
#include <stdbool.h>
#include "agent/protocol.h"

struct terminal {
	char kinds[4]; /* as JOB_STDIO */
	int fd; /* one of the three that is a terminal, or -1 */
	bool raw;
	struct termios saved;
};

void terminal_inspect(struct terminal *terminal);
/*
 * Instead, makes the command's streams the same whatever ours are. Returns all of stdin, or nothing
 * of a terminal. Fails if there is more than @limit.
 */
GString *terminal_bypass(struct terminal *terminal, size_t limit, GError **error);

/* Whether stdin is a terminal that another job has the use of. */
bool terminal_in_background(void);

/* Fills in the guest's terminal settings, and changes ours to suit until terminal_restore(). */
void terminal_hand_over(struct terminal *terminal, struct start *start);
void terminal_restore(struct terminal *terminal);

#endif
