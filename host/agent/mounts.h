/* SPDX-License-Identifier: MIT */
/* Builds the guest's view of the host's files. */
#ifndef AGENT_MOUNTS_H
#define AGENT_MOUNTS_H

void mount_kernel_filesystems(void);
/* A snapshot of the guest waits here. Returns a descriptor of the view, which must stay open. */
int mount_first_view(void);
void enter_host_filesystem(void);

#endif
