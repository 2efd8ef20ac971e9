/* SPDX-License-Identifier: MIT */
/* Explains what went wrong for a process because it was in a guest. */
#ifndef VM_PROBLEMS_H
#define VM_PROBLEMS_H

#include "agent/protocol.h"
#include "vm/config.h"
#include "vm/log.h"

/* Zero it, then set the first two members. */
struct problems {
	const struct vm_config *config;
	struct log *qemu_log;
	unsigned int counts[PROBLEM_KINDS];
	struct problem refused; /* the last PROBLEM_REFUSED_MEMORY */
	GPtrArray *said; /* or NULL */
};

/* For MESSAGE_PROBLEM. Returns false if it makes no sense. */
bool problems_take(struct problems *problems, const struct message *message, const void *payload);

/* Given the wait status of a command that ran to its end, returns that of the run. */
int problems_conclude(const struct problems *problems, int status);

/* For a guest that failed: if that was for lack of memory, sets the error and returns true. */
bool problems_explain_crash(const struct problems *problems, const struct log *console,
			    GError **error);

void problems_free(struct problems *problems);

#endif
