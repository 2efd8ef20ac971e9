/* SPDX-License-Identifier: MIT */
/* Tells why a process died of SIGILL, and what to do about it. */
#ifndef VM_ILLEGAL_INSTRUCTION_H
#define VM_ILLEGAL_INSTRUCTION_H

#include "agent/protocol.h"
#include "vm/config.h"

/* Returns a message, or NULL if the instruction may not be to blame. */
char *explain_illegal_instruction(const struct vm_config *config, const struct problem *problem);

#endif
