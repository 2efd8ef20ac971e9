/* SPDX-License-Identifier: MIT */
/* What a vCPU passes on its way into the guest. The thread that takes its turns opens it. */
#ifndef VPMU_SOURCES_CORE_GATE_H
#define VPMU_SOURCES_CORE_GATE_H

#include <pthread.h>
#include <semaphore.h>
#include <vpmu/smt.h>

#include "sources/clocks.h"

struct gate {
	pid_t vcpu;
	int kick_signal;
	sem_t opened; /* unlike a condition, it lets a signal end the vCPU's wait */

	pthread_mutex_t lock; /* for all that follows */
	pthread_cond_t changed;
	bool open;
	bool wanted; /* the vCPU came to it since the keeper last asked */
	bool waiting; /* it is there now */
	bool inside;
	bool retired;
	int cpu; /* where it last had to wait */
	struct vpmu_error trouble; /* not yet told to the user, unless empty */
};

/* The vCPU's side. gate_enter() fills @trouble with a line for the user, or empties it. */
void gate_init(struct gate *gate, int kick_signal);
void gate_destroy(struct gate *gate);
bool gate_enter(struct gate *gate, struct vpmu_error *trouble);
void gate_leave(struct gate *gate);

/* Makes every wait of the keeper's return false from now on. */
void gate_retire(struct gate *gate);

/* The keeper's side. */
bool gate_sleep(struct gate *gate, uint64_t ns);

/* Waits until the vCPU wants in, for ever if @ns is 0. Says on which CPU it does. */
bool gate_await_vcpu(struct gate *gate, uint64_t ns, int *cpu);

void gate_open(struct gate *gate);

/* Returns once the vCPU is outside, kicking it every @ns until then. */
void gate_close(struct gate *gate, uint64_t ns);

enum gate_use {
	GATE_UNUSED, /* since the last call */
	GATE_USED,
	GATE_WAKING, /* the host has yet to run the vCPU that waited */
};

enum gate_use gate_use(struct gate *gate);
void gate_report(struct gate *gate, const struct vpmu_error *trouble);

#endif
