/* SPDX-License-Identifier: MIT */
/* Which signals end vpmu, and which thread gets them. */
#ifndef BASE_SIGNALS_H
#define BASE_SIGNALS_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

/* The signals with which people end a program, less those that our parent left ignored. */
sigset_t ending_signals(void);
/* Whether one of those has come while blocked. */
bool ending_signal_is_pending(void);
/* In this thread. Returns the mask that it had. */
sigset_t block_signal(int number);
/* Sets this thread's mask, and drops a SIGPIPE that came while that was blocked. */
void restore_mask_without_sigpipe(const sigset_t *mask);
/* Signals are for the thread that runs the guest. */
GThread *thread_without_signals(const char *name, GThreadFunc function, void *data);

#endif
