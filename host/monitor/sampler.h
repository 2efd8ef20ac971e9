/* SPDX-License-Identifier: MIT */
/* Samples, taken on the vCPU's thread while it stands still. */
#ifndef MONITOR_SAMPLER_H
#define MONITOR_SAMPLER_H

#include <vpmu/context.h>

#include "monitor/send-queue.h"
#include "monitor/vm.h"

/* Returns NULL for lack of memory. The arguments must outlive it. */
struct sampler *sampler_new(const struct monitor_vm *vm, const struct control_start *start,
			    struct send_queue *queue);
void sampler_free(struct sampler *sampler);

/* The callback of a context whose opaque pointer is the sampler. */
bool sampler_take(void *opaque, const struct vpmu_overflow *overflow);
/* Sets that context to its period. */
bool sampler_start(struct sampler *sampler, struct vpmu_context *context, struct vpmu_error *error);

/* These take the queue's lock. The layout must last, and stay as it is. */
void sampler_set_layout(struct sampler *sampler, const struct linux_layout *layout);
void sampler_report(struct sampler *sampler, struct control_counts *counts);

#endif
