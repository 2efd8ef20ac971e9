/* SPDX-License-Identifier: MIT */
/* Shows where a stuck guest is: its vCPUs' registers, and QEMU's stacks. */
#ifndef VM_HANG_REPORT_H
#define VM_HANG_REPORT_H

#include <sys/types.h>
#include "vm/log.h"

/* @log is of QEMU's stderr. */
void report_hang(pid_t qemu, struct log *log);

#endif
