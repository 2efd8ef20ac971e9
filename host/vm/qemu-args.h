/* SPDX-License-Identifier: MIT */
/* QEMU's command line. */
#ifndef VM_QEMU_ARGS_H
#define VM_QEMU_ARGS_H

#include "vm/config.h"

/* Adds an option and its value. */
void qemu_option(GPtrArray *args, const char *option, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* Makes text safe as a value in a comma-separated option. */
char *qemu_escape(const char *text);

/* A command line with the configuration's CPUs and memory, and no devices. */
GPtrArray *qemu_machine_args(const struct vm_config *config);

#endif
