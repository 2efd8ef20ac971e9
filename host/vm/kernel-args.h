/* SPDX-License-Identifier: MIT */
/* The kernel command line of a guest that runs a command. */
#ifndef VM_KERNEL_ARGS_H
#define VM_KERNEL_ARGS_H

#include "vm/config.h"

char *kernel_command_line(const struct vm_config *config, GError **error);

#endif
