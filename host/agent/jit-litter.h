/* SPDX-License-Identifier: MIT */
/* The files that Node writes only because of the flags that vpmu has given it. */
#ifndef AGENT_JIT_LITTER_H
#define AGENT_JIT_LITTER_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether it is a Node that has certainly not been asked for any map or log by anybody else. */
bool writes_for_vpmu_alone(pid_t pid);

/* Along with a perf map, Node starts a log in its working directory for each of its threads. */
void remove_v8_logs(pid_t pid);

#endif
