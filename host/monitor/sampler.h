/* SPDX-License-Identifier: MIT */
/* Samples, taken on the vCPU's thread while it stands still. */
#ifndef MONITOR_SAMPLER_H
#define MONITOR_SAMPLER_H

#include "monitor/monitor.h"
#include "sources/clocks.h"

/* Sets the client's context to its period. */
bool sampler_start(struct client *client, struct vpmu_error *error);
void sampler_free(struct sampler *sampler);

/* The context's callback, whose first argument is the client. */
bool sampler_take(void *opaque, const struct vpmu_overflow *overflow);

void sampler_report(struct client *client, struct control_counts *counts);

static inline uint64_t host_now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif
