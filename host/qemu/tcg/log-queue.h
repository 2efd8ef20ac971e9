/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Batches of frames that wait to be timed, by a second thread while the vCPU runs on. It changes no
 * count. Only the vCPU's thread calls these, or another while that is stopped.
 */
#ifndef VPMU_QEMU_TCG_LOG_QUEUE_H
#define VPMU_QEMU_TCG_LOG_QUEUE_H

#include <vpmu/private/timing.h>

typedef struct LogQueue LogQueue;

/* Each batch has room for @words. */
LogQueue *log_queue_new(struct vpmu_timing *timing, size_t words);
void log_queue_free(LogQueue *queue);

/* Whether the host has a CPU to spare. If not, queueing gains nothing. */
bool log_queue_has_thread(const LogQueue *queue);

/* The batch to fill next. */
uint64_t *log_queue_batch(const LogQueue *queue);

/* Queues that batch's frames, past the words that the model has @seen. May wait for room. */
void log_queue_push(LogQueue *queue, size_t seen, const uint64_t *end);

/* Afterwards all that was queued has been timed, and the model is the caller's. */
void log_queue_drain(LogQueue *queue);

#endif
