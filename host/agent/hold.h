/* SPDX-License-Identifier: MIT */
/* Has the whole VM wait, in no guest time, while the host gets ready to measure this process. */
#ifndef AGENT_HOLD_H
#define AGENT_HOLD_H

/* Before any snapshot, since the kernel takes long to list its symbols. */
void hold_prepare(void);
/* Gives the memory back, when no further process will need it. */
void hold_release(void);

/* For the command's process, while it is root. */
void hold_for_host(void);

#endif
