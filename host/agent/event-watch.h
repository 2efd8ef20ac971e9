/* SPDX-License-Identifier: MIT */
/*
 * Refuses absent events on POWER, whose kernels cannot attach a BPF program to a security hook.
 * seccomp holds each perf_event_open() until a thread of init has looked at its event.
 */
#ifndef AGENT_EVENT_WATCH_H
#define AGENT_EVENT_WATCH_H

/* Does nothing unless the job asks for it. */
void watch_event_opens(void);

#endif
