/* SPDX-License-Identifier: MIT */
/* Collects what JIT compilers write to /tmp/perf-PID.map, and notes when they do. */
#ifndef AGENT_PERF_MAPS_H
#define AGENT_PERF_MAPS_H

/* Returns a descriptor to poll, or -1 if the job wants no maps. */
int perf_maps_watch(void);

/* How long a poll may last, in milliseconds or -1. Call the second after each. */
int perf_maps_patience(void);
void perf_maps_collect(int events);

/* Once all processes have ended. Returns a file for PERF_MAPS_STREAM. */
int perf_maps_finish(int events);

#endif
