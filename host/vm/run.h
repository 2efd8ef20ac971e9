/* SPDX-License-Identifier: MIT */
/* Runs a command in a Linux guest that sees the host's files, and stands in for it on the host. */
#ifndef VM_RUN_H
#define VM_RUN_H

#include "vm/config.h"
#include "vm/outcome.h"

/* The command gets our stdin, stdout and stderr. Returns when QEMU has gone. */
struct vm_outcome vm_run(const struct vm_config *config, char *const *command);

#endif
