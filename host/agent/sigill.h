/* SPDX-License-Identifier: MIT */
/* What all architectures share in how the kernel logs a death by SIGILL. */
#ifndef AGENT_SIGILL_H
#define AGENT_SIGILL_H

#include "agent/protocol.h"

/* From "... in FILE[", as the line of a trap ends. */
void sigill_read_file(struct problem *problem, const char *rest);

#endif
