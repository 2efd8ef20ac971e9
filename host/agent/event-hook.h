/* SPDX-License-Identifier: MIT */
/* Attaches the host's BPF program, which refuses absent events, to the kernel's security hook. */
#ifndef AGENT_EVENT_HOOK_H
#define AGENT_EVENT_HOOK_H

/* Does nothing unless the job asks for it. */
void attach_event_hook(void);

#endif
