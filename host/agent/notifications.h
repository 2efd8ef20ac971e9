/* SPDX-License-Identifier: MIT */
/* Threads that act on the file server's notifications, as files/protocol.h describes. */
#ifndef AGENT_NOTIFICATIONS_H
#define AGENT_NOTIFICATIONS_H

/* Call this for each view, before the threads start. */
int adopt_view(unsigned int view, const char *path);
void start_notifications(void);
/* Returns when the guest can see all that the host has changed. */
void catch_up_with_host(void);

#endif
