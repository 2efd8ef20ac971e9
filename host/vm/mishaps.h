/* SPDX-License-Identifier: MIT */
/* Explains what went wrong for a process because it was in a guest. */
#ifndef VM_MISHAPS_H
#define VM_MISHAPS_H

#include "agent/protocol.h"
#include "vm/log.h"
#include "vm/config.h"

/* Zero it, then set the first two members. */
struct mishaps {
	const struct vm_config *config;
	struct log *qemu_log;
	unsigned int counts[PROBLEM_KINDS];
	struct problem refused; /* the last PROBLEM_REFUSED_MEMORY */
	GPtrArray *said; /* or NULL */
};

/* For MESSAGE_PROBLEM. Returns false if it makes no sense. */
bool mishaps_take(struct mishaps *mishaps, const struct message *message, const void *payload);

/* Given the wait status of a command that ran to its end, returns that of the run. */
int mishaps_conclude(const struct mishaps *mishaps, int status);

/* For a guest that failed: if that was for lack of memory, sets the error and returns true. */
bool mishaps_explain_crash(const struct mishaps *mishaps, const struct log *console,
			   GError **error);

void mishaps_free(struct mishaps *mishaps);

#endif
