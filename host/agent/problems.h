/* SPDX-License-Identifier: MIT */
/*
 * Notices the problems that protocol.h lists. Most are in the kernel's log, which costs a healthy
 * command nothing.
 */
#ifndef AGENT_PROBLEMS_H
#define AGENT_PROBLEMS_H

#include "agent/link.h"

/* @path is what the user calls it, and must last. */
void watch_tmpfs(const char *mount_point, const char *path);
void report_full_tmpfs(struct link *link);
/* Returns -1 for a kernel that has none. */
int open_kernel_log(void);
void report_from_kernel_log(struct link *link, int log);

#endif
