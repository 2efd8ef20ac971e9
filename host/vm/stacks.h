/* SPDX-License-Identifier: MIT */
/* Where another process's threads are, for a report of a hang. */
#ifndef VM_STACKS_H
#define VM_STACKS_H

#include <sys/types.h>

/*
 * Makes remarks of the stack of each of a child's threads, or of why it cannot. The child runs on
 * afterwards, but waitpid() may first report it as stopped.
 */
void report_stacks(pid_t child);

#endif
