// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waking a thread costs as much as a batch, so each spins for a moment before it sleeps. The second
 * is woken only for a backlog: if the vCPU needs its counts before that, it does the work itself,
 * and the model stays in its caches.
 */
#include "qemu/osdep.h"
#include "hw/boards.h"
#include "qemu/lockable.h"
#include "qemu/processor.h"
#include "qemu/thread.h"
#include "qemu/timer.h"

#include "qemu/tcg/log-queue.h"

#define BATCHES 32
#define BACKLOG 4
#define SPIN_NS 50000

struct LogQueue {
	struct vpmu_timing *timing;
	uint64_t *batches[BATCHES];
	const uint64_t *firsts[BATCHES], *ends[BATCHES];
	bool has_thread;
	QemuThread thread;

	/* The first is written by the vCPU, and the second by whichever has the model. */
	unsigned int pushed, timed;

	QemuMutex lock;
	QemuCond backlog, progress;
	bool awake; /* the second thread, which then has the model while any batch is left */
	int awaited; /* the vCPU sleeps until only so many are left; or -1 */
	bool ending;
};

static unsigned int batches_left(const LogQueue *queue)
{
	return qatomic_load_acquire(&queue->pushed) - qatomic_load_acquire(&queue->timed);
}

/* Returns whether the batches left came to be within those bounds. */
static bool spin_until(const LogQueue *queue, unsigned int least, unsigned int most)
{
	int64_t end = 0;

	while (batches_left(queue) - least > most - least) {
		end = end ?: get_clock() + SPIN_NS;
		if (get_clock() > end)
			return false;
		cpu_relax();
	}
	return true;
}

static void time_next(LogQueue *queue)
{
	unsigned int index = queue->timed % BATCHES;

	vpmu_timing_run_predicted(queue->timing, queue->firsts[index], queue->ends[index]);
	qatomic_store_release(&queue->timed, queue->timed + 1);
}

/* Returns false if the thread is to end. */
static bool await_batch(LogQueue *queue)
{
	if (spin_until(queue, 1, BATCHES))
		return true;

	QEMU_LOCK_GUARD(&queue->lock);
	queue->awake = batches_left(queue);
	while (!queue->awake && !queue->ending)
		qemu_cond_wait(&queue->backlog, &queue->lock);
	return queue->awake;
}

static void *work(void *opaque)
{
	LogQueue *queue = opaque;

	while (await_batch(queue)) {
		time_next(queue);
		WITH_QEMU_LOCK_GUARD(&queue->lock) {
			if ((int)batches_left(queue) <= queue->awaited)
				qemu_cond_signal(&queue->progress);
		}
	}
	return NULL;
}

static bool host_has_spare_cpu(void)
{
	cpu_set_t allowed;

	/* It fails where there are more CPUs than the set can hold. */
	return sched_getaffinity(0, sizeof(allowed), &allowed) ||
	       (unsigned int)CPU_COUNT(&allowed) > MACHINE(qdev_get_machine())->smp.cpus;
}

LogQueue *log_queue_new(struct vpmu_timing *timing, size_t words)
{
	LogQueue *queue = g_new0(LogQueue, 1);

	queue->timing = timing;
	queue->awake = true;
	queue->awaited = -1;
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

/* While the second thread is awake. */
static void wait_until_left(LogQueue *queue, unsigned int batches)
{
	if (spin_until(queue, 0, batches))
		return;

	QEMU_LOCK_GUARD(&queue->lock);
	queue->awaited = (int)MIN(batches, BATCHES / 2);
	while (batches_left(queue) > batches)
		qemu_cond_wait(&queue->progress, &queue->lock);
	queue->awaited = -1;
}

void log_queue_push(LogQueue *queue, size_t seen, const uint64_t *end)
{
	uint64_t *first = log_queue_batch(queue) + seen;

	/* This part evens out the two threads' loads. */
	vpmu_timing_predict(queue->timing, first, end);
	queue->firsts[queue->pushed % BATCHES] = first;
	queue->ends[queue->pushed % BATCHES] = end;
	WITH_QEMU_LOCK_GUARD(&queue->lock) {
		qatomic_store_release(&queue->pushed, queue->pushed + 1);
		if (!queue->awake && batches_left(queue) >= BACKLOG) {
			queue->awake = true;
			qemu_cond_signal(&queue->backlog);
		}
	}
	wait_until_left(queue, BATCHES - 1);
}

void log_queue_drain(LogQueue *queue)
{
	bool awake = false;

	if (!batches_left(queue))
		return;
	WITH_QEMU_LOCK_GUARD(&queue->lock)
		awake = queue->awake;
	if (awake)
		wait_until_left(queue, 0);
	while (batches_left(queue))
		time_next(queue);
}
