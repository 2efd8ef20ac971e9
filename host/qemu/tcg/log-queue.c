// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Neither thread spins, so a busy host loses nothing. The second is woken only for a backlog: if
 * the vCPU needs its counts before that, it does the work itself, and the model stays in its
 * caches.
 */
#include "qemu/osdep.h"
#include "hw/boards.h"
#include "qemu/lockable.h"
#include "qemu/thread.h"

#include "qemu/tcg/log-queue.h"

#define BATCHES 16
#define BACKLOG 4

struct LogQueue {
	struct vpmu_timing *timing;
	uint64_t *batches[BATCHES];
	const uint64_t *ends[BATCHES];
	bool has_thread;
	bool drained; /* for the vCPU alone, so that it need not lock */
	QemuThread thread;

	QemuMutex lock;
	QemuCond backlog, progress;
	unsigned int pushed, timed;
	unsigned int awaited; /* the vCPU sleeps until no more than so many are left */
	bool busy; /* the second thread has the model */
	bool ending;
};

static void time_next(LogQueue *queue)
{
	unsigned int index = queue->timed % BATCHES;

	qemu_mutex_unlock(&queue->lock);
	vpmu_timing_run_predicted(queue->timing, queue->batches[index], queue->ends[index]);
	qemu_mutex_lock(&queue->lock);
	queue->timed++;
}

static void *work(void *opaque)
{
	LogQueue *queue = opaque;

	QEMU_LOCK_GUARD(&queue->lock);
	while (!queue->ending) {
		if (!queue->busy) {
			qemu_cond_wait(&queue->backlog, &queue->lock);
			continue;
		}
		time_next(queue);
		queue->busy = queue->timed != queue->pushed;
		if (queue->pushed - queue->timed == queue->awaited)
			qemu_cond_signal(&queue->progress);
	}
	return NULL;
}

static bool host_has_spare_cpu(void)
{
	cpu_set_t allowed;

	/* It fails where there are more CPUs than the set can hold. */
	return sched_getaffinity(0, sizeof(allowed), &allowed) ||
	       CPU_COUNT(&allowed) > MACHINE(qdev_get_machine())->smp.cpus;
}

LogQueue *log_queue_new(struct vpmu_timing *timing, size_t words)
{
	LogQueue *queue = g_new0(LogQueue, 1);

	queue->timing = timing;
	queue->drained = true;
	queue->has_thread = host_has_spare_cpu();
	for (size_t i = 0; i < (queue->has_thread ? BATCHES : 1); i++)
		queue->batches[i] = g_new(uint64_t, words);
	qemu_mutex_init(&queue->lock);
	qemu_cond_init(&queue->backlog);
	qemu_cond_init(&queue->progress);
	if (queue->has_thread)
		qemu_thread_create(&queue->thread, "vpmu-core", work, queue, QEMU_THREAD_JOINABLE);
	return queue;
}

void log_queue_free(LogQueue *queue)
{
	WITH_QEMU_LOCK_GUARD(&queue->lock) {
		queue->ending = true;
		qemu_cond_signal(&queue->backlog);
	}
	if (queue->has_thread)
		qemu_thread_join(&queue->thread);
	qemu_cond_destroy(&queue->progress);
	qemu_cond_destroy(&queue->backlog);
	qemu_mutex_destroy(&queue->lock);
	for (size_t i = 0; i < BATCHES; i++)
		g_free(queue->batches[i]);
	g_free(queue);
}

bool log_queue_has_thread(const LogQueue *queue)
{
	return queue->has_thread;
}

uint64_t *log_queue_batch(const LogQueue *queue)
{
	return queue->batches[queue->pushed % BATCHES];
}

static void wait_until_left(LogQueue *queue, unsigned int batches)
{
	queue->awaited = batches;
	while (queue->pushed - queue->timed > batches)
		qemu_cond_wait(&queue->progress, &queue->lock);
}

void log_queue_push(LogQueue *queue, const uint64_t *end)
{
	/* The vCPU has the lighter load, and so takes this part. */
	vpmu_timing_predict(queue->timing, log_queue_batch(queue), end);
	queue->drained = false;

	QEMU_LOCK_GUARD(&queue->lock);
	queue->ends[queue->pushed++ % BATCHES] = end;
	if (!queue->busy && queue->pushed - queue->timed >= BACKLOG) {
		queue->busy = true;
		qemu_cond_signal(&queue->backlog);
	}
	if (queue->pushed - queue->timed == BATCHES)
		wait_until_left(queue, BATCHES / 2);
}

void log_queue_drain(LogQueue *queue)
{
	if (queue->drained)
		return;
	queue->drained = true;

	QEMU_LOCK_GUARD(&queue->lock);
	if (queue->busy)
		wait_until_left(queue, 0);
	while (queue->timed != queue->pushed)
		time_next(queue);
}
