/* SPDX-License-Identifier: MIT */
/* The kernel's settings in /proc/sys. */
#ifndef AGENT_SYSCTL_H
#define AGENT_SYSCTL_H

/* NAME=VALUE. After a '-', it may fail. */
void apply_sysctl(const char *setting);

#endif
