// SPDX-License-Identifier: MIT
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sources/core-claim.h"
#include "sources/core-keeper.h"
#include "sources/error.h"

/* Nothing announces that a read lock has gone, so those who share a core look this often. */
#define TICKS_PER_SLICE 16
/* Longer than any slice. */
#define STALL (2 * NS_PER_S)

struct keeper {
	struct gate gate;
	pthread_t thread;
	clockid_t vcpu_clock;
	uint64_t slice, tick;
	char cpu_directory[PATH_MAX];

	struct topology topology; /* of the CPUs that the user allows the vCPU */
	cpu_set_t affinity; /* the vCPU's, unless somebody else has changed it */
	struct claim claim;
	bool complained; /* since the last turn */
};

static void complain(struct keeper *keeper, const struct vpmu_error *trouble)
{
	if (!keeper->complained)
		gate_report(&keeper->gate, trouble);
	keeper->complained = true;
}

static bool affinity_changed(const struct keeper *keeper)
{
	cpu_set_t now;

	return !read_affinity(keeper->gate.vcpu, &now, NULL) || !CPU_EQUAL(&now, &keeper->affinity);
}

/* Whatever the user sets with taskset or a cpuset becomes the CPUs to choose from. */
static bool follow_affinity(struct keeper *keeper, struct vpmu_error *error)
{
	cpu_set_t now;

	if (!affinity_changed(keeper))
		return true;
	if (!read_affinity(keeper->gate.vcpu, &now, error) ||
	    !topology_read(&keeper->topology, keeper->cpu_directory, &now, error))
		return false;
	keeper->affinity = now;
	return true;
}

static bool set_affinity(struct keeper *keeper, const cpu_set_t *cpus, struct vpmu_error *error)
{
	if (CPU_EQUAL(cpus, &keeper->affinity))
		return true;
	if (sched_setaffinity(keeper->gate.vcpu, sizeof(*cpus), cpus))
		return host_refuse(
			error,
			"cannot move the vCPU to a core of its own: %s; allow sched_setaffinity, or pin it to one core",
			strerror(errno));
	keeper->affinity = *cpus;
	return true;
}

static void restore_affinity(struct keeper *keeper)
{
	if (!affinity_changed(keeper))
		set_affinity(keeper, &keeper->topology.cpus, NULL);
}

/* Starts with the core of @cpu, whose caches are warm. */
static bool take_idle_core(struct keeper *keeper, int cpu)
{
	const struct topology *topology = &keeper->topology;
	bool allowed = cpu >= 0 && CPU_ISSET(cpu, &topology->cpus);
	unsigned int first = allowed ? topology->core_of[cpu] : topology_next_core(topology, 0);
	unsigned int core = first;

	do {
		if (claim_take_idle(&keeper->claim, core))
			return true;
		core = topology_next_core(topology, core);
	} while (core != first);
	return false;
}

static bool wait_for_core(struct keeper *keeper, unsigned int core)
{
	struct claim *claim = &keeper->claim;
	int64_t owner = NO_TICKET;
	uint64_t since = clock_ns(CLOCK_MONOTONIC);
	struct vpmu_error trouble;

	claim_queue(claim, core);
	while (gate_sleep(&keeper->gate, keeper->tick) && !affinity_changed(keeper)) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);
		int64_t seen = claim_owner(claim);

		if (seen != owner) {
			owner = seen;
			since = now;
		}
		if (owner == NO_TICKET) {
			/* Those ahead may be stopped: give each a slice to come forward. */
			if (now - since >= claim_count_ahead(claim) * keeper->slice &&
			    claim_take(claim))
				return true;
		} else if (now - since >= STALL) {
			host_refuse(
				&trouble,
				"the vCPU waits for the core of CPU %u, which another process does not pass on; if that is a stopped VM, continue or end it",
				core);
			complain(keeper, &trouble);
			if (topology_next_core(&keeper->topology, core) != core)
				break;
			gate_sleep(&keeper->gate, keeper->slice); /* no hurry now */
		} else if (owner >= claim->ticket) {
			/* We were too slow, and an owner makes way only for those behind it. */
			claim_queue(claim, core);
		}
	}
	return false;
}

/* Returns when the turn is over. */
static void watch_turn(struct keeper *keeper)
{
	uint64_t began = clock_ns(CLOCK_MONOTONIC), used = began;
	uint64_t run_time = clock_ns(keeper->vcpu_clock);
	bool contended = true;

	gate_open(&keeper->gate);
	while (gate_sleep(&keeper->gate, contended ? keeper->tick : keeper->slice) &&
	       !affinity_changed(keeper)) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC), earlier_run_time = run_time;
		enum gate_use use = gate_use(&keeper->gate);

		if (use != GATE_UNUSED)
			used = now;
		if (use == GATE_WAKING) {
			began = now;
			continue;
		}
		if (now - used >= keeper->slice)
			return;

		/* A halted vCPU sleeps inside KVM_RUN, which only its running time reveals. */
		run_time = clock_ns(keeper->vcpu_clock);
		contended = claim_anyone_behind(&keeper->claim);
		if (contended && (now - began >= keeper->slice || run_time == earlier_run_time))
			return;
	}
}

/* Fails on a fault of the host's, but not merely for want of a core. */
static bool take_turn(struct keeper *keeper, int cpu, struct vpmu_error *error)
{
	unsigned int next_core;
	cpu_set_t threads;

	if (!follow_affinity(keeper, error))
		return false;

	/* If each kept to one queue, those who had a core to themselves would always keep it. */
	next_core = topology_next_core(&keeper->topology, keeper->claim.core);
	if (!take_idle_core(keeper, cpu) && !wait_for_core(keeper, next_core))
		return true;

	threads = topology_threads(&keeper->topology, keeper->claim.core);
	if (!set_affinity(keeper, &threads, error))
		return false;
	keeper->complained = false;
	watch_turn(keeper);
	gate_close(&keeper->gate, keeper->tick);
	return true;
}

static void *keep(void *opaque)
{
	struct keeper *keeper = opaque;
	int cpu;

	while (gate_await_vcpu(&keeper->gate, 0, &cpu)) {
		do {
			struct vpmu_error trouble;
			bool sound = take_turn(keeper, cpu, &trouble);

			claim_release(&keeper->claim);
			if (!sound) {
				complain(keeper, &trouble);
				gate_sleep(&keeper->gate, keeper->slice);
			}
		} while (gate_await_vcpu(&keeper->gate, keeper->slice, &cpu));
		restore_affinity(keeper);
	}
	return NULL;
}

/* The VMM's signals are none of this thread's business. */
static int start_thread(struct keeper *keeper)
{
	sigset_t all, before;
	int failure;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	failure = pthread_create(&keeper->thread, NULL, keep, keeper);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!failure)
		pthread_setname_np(keeper->thread, "vpmu-smt");
	return failure;
}

struct keeper *keeper_start(const struct vpmu_smt_config *config, const struct topology *topology,
			    struct vpmu_error *error)
{
	struct keeper *keeper = calloc(1, sizeof(*keeper));
	int failure;

	if (!keeper) {
		host_refuse(error, "out of memory");
		return NULL;
	}
	if (!claim_open(&keeper->claim, config->lock_directory, error)) {
		free(keeper);
		return NULL;
	}
	gate_init(&keeper->gate, config->kick_signal);
	keeper->slice = config->slice_us * NS_PER_MS / 1000;
	keeper->tick = keeper->slice / TICKS_PER_SLICE;
	snprintf(keeper->cpu_directory, sizeof(keeper->cpu_directory), "%s", config->cpu_directory);
	keeper->topology = *topology;
	keeper->affinity = topology->cpus;

	failure = pthread_getcpuclockid(pthread_self(), &keeper->vcpu_clock);
	if (!failure)
		failure = start_thread(keeper);
	if (!failure)
		return keeper;
	host_refuse(error, "cannot start a thread for the exclusive policy: %s", strerror(failure));
	gate_destroy(&keeper->gate);
	claim_close(&keeper->claim);
	free(keeper);
	return NULL;
}

void keeper_stop(struct keeper *keeper)
{
	gate_retire(&keeper->gate);
	pthread_join(keeper->thread, NULL);
	gate_destroy(&keeper->gate);
	claim_close(&keeper->claim);
	free(keeper);
}

struct gate *keeper_gate(struct keeper *keeper)
{
	return &keeper->gate;
}
