// SPDX-License-Identifier: MIT
#include <sched.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "sources/core-gate.h"

/* Bounds the VMM's delay when its kick comes just before the wait begins. */
#define LONGEST_WAIT (10 * NS_PER_MS)

static struct timespec from_now(uint64_t ns)
{
	ns += clock_ns(CLOCK_MONOTONIC);
	return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

/* Returns false at the deadline. */
static bool await_change(struct gate *gate, const struct timespec *deadline)
{
	return !pthread_cond_clockwait(&gate->changed, &gate->lock, CLOCK_MONOTONIC, deadline);
}

void gate_init(struct gate *gate, int kick_signal)
{
	*gate = (struct gate){
		.vcpu = gettid(),
		.kick_signal = kick_signal,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	sem_init(&gate->opened, 0, 0);
}

void gate_destroy(struct gate *gate)
{
	sem_destroy(&gate->opened);
	pthread_cond_destroy(&gate->changed);
	pthread_mutex_destroy(&gate->lock);
}

bool gate_enter(struct gate *gate, struct vpmu_error *trouble)
{
	bool entered;

	trouble->message[0] = '\0';
	pthread_mutex_lock(&gate->lock);
	if (!gate->open) {
		struct timespec deadline = from_now(LONGEST_WAIT);

		if (!gate->wanted)
			pthread_cond_signal(&gate->changed);
		gate->wanted = gate->waiting = true;
		gate->cpu = sched_getcpu();
		pthread_mutex_unlock(&gate->lock);
		sem_clockwait(&gate->opened, CLOCK_MONOTONIC, &deadline);
		pthread_mutex_lock(&gate->lock);
		gate->waiting = false;
		*trouble = gate->trouble;
		gate->trouble.message[0] = '\0';
	}
	gate->wanted = true;
	entered = gate->inside = gate->open;
	pthread_mutex_unlock(&gate->lock);
	return entered;
}

void gate_leave(struct gate *gate)
{
	pthread_mutex_lock(&gate->lock);
	gate->inside = false;
	if (!gate->open)
		pthread_cond_signal(&gate->changed);
	pthread_mutex_unlock(&gate->lock);
}

void gate_retire(struct gate *gate)
{
	pthread_mutex_lock(&gate->lock);
	gate->retired = true;
	pthread_cond_signal(&gate->changed);
	pthread_mutex_unlock(&gate->lock);
}

bool gate_sleep(struct gate *gate, uint64_t ns)
{
	struct timespec deadline = from_now(ns);
	bool alive;

	pthread_mutex_lock(&gate->lock);
	while (!gate->retired && await_change(gate, &deadline))
		;
	alive = !gate->retired;
	pthread_mutex_unlock(&gate->lock);
	return alive;
}

bool gate_await_vcpu(struct gate *gate, uint64_t ns, int *cpu)
{
	struct timespec deadline = from_now(ns);
	bool wanted;

	pthread_mutex_lock(&gate->lock);
	while (!gate->retired && !gate->wanted) {
		if (!ns)
			pthread_cond_wait(&gate->changed, &gate->lock);
		else if (!await_change(gate, &deadline))
			break;
	}
	wanted = gate->wanted && !gate->retired;
	*cpu = gate->cpu;
	pthread_mutex_unlock(&gate->lock);
	return wanted;
}

void gate_open(struct gate *gate)
{
	pthread_mutex_lock(&gate->lock);
	gate->open = true;
	if (gate->waiting)
		sem_post(&gate->opened);
	pthread_mutex_unlock(&gate->lock);
}

void gate_close(struct gate *gate, uint64_t ns)
{
	pthread_mutex_lock(&gate->lock);
	gate->open = gate->wanted = false;
	while (gate->inside && !gate->retired) {
		struct timespec deadline = from_now(ns);

		tgkill(getpid(), gate->vcpu, gate->kick_signal);
		await_change(gate, &deadline);
	}
	pthread_mutex_unlock(&gate->lock);
}

enum gate_use gate_use(struct gate *gate)
{
	enum gate_use use = GATE_UNUSED;

	pthread_mutex_lock(&gate->lock);
	if (gate->waiting)
		use = GATE_WAKING;
	else if (gate->wanted || gate->inside)
		use = GATE_USED;
	gate->wanted = false;
	pthread_mutex_unlock(&gate->lock);
	return use;
}

void gate_report(struct gate *gate, const struct vpmu_error *trouble)
{
	pthread_mutex_lock(&gate->lock);
	gate->trouble = *trouble;
	pthread_mutex_unlock(&gate->lock);
}
