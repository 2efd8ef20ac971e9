// SPDX-License-Identifier: MIT
/*
 * Stands in for a VMM with one vCPU, so that the SMT policies can be tested without KVM. It takes
 * orders from a shared file, and notes there what happened. test_smt.py has the layout.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vpmu/smt.h>

#define SEATS 8

enum order {
	PAUSE,
	COMPUTE,
	HALT,
	EXIT_OFTEN,
	NOT_COUNT,
	IGNORE_KICKS,
	QUIT
};

struct seat {
	atomic_long order;
	atomic_long obeyed;
	atomic_long inside; /* the CPU plus 1, while in the guest and counting */
	atomic_long runs;
	atomic_long refusals;
	atomic_long met_on_my_cpu;
	atomic_long met_elsewhere;
	atomic_long first_run; /* the number of seats that had run by then */
};

static volatile sig_atomic_t kicked;

static void on_kick(int number)
{
	kicked = number;
}

static void print_notice(void *opaque, const char *line)
{
	fprintf(opaque, "%s\n", line);
	fflush(opaque);
}

static void look_around(struct seat *seats, struct seat *me)
{
	long started = 0;

	for (struct seat *other = seats; other < seats + SEATS; other++) {
		long inside = other == me ? 0 : other->inside;

		started += other == me || other->first_run;
		if (inside == me->inside)
			me->met_on_my_cpu++;
		else if (inside)
			me->met_elsewhere++;
	}
	if (!me->first_run)
		me->first_run = started;
}

static void run_guest(struct seat *seats, struct seat *me, long order)
{
	me->inside = sched_getcpu() + 1;
	look_around(seats, me);
	me->runs++;
	while (order != EXIT_OFTEN && me->order == order && (!kicked || order == IGNORE_KICKS)) {
		if (order != COMPUTE)
			usleep(200000);
	}
	kicked = 0;
	me->inside = 0;
}

static void serve(struct vpmu_smt *smt, struct seat *seats, struct seat *me)
{
	for (;;) {
		long order = me->order;

		me->obeyed = order;
		if (order == QUIT)
			return;
		if (order == PAUSE) {
			usleep(1000);
		} else if (!vpmu_smt_enter(smt, order != NOT_COUNT)) {
			me->refusals++;
		} else if (order == NOT_COUNT) {
			me->runs++;
			usleep(1000);
		} else {
			run_guest(seats, me, order);
		}
		vpmu_smt_leave(smt);
	}
}

int main(int argc, char **argv)
{
	struct vpmu_smt_config config = { .size = sizeof(config),
					  .kick_signal = SIGUSR1,
					  .notice = print_notice,
					  .opaque = stdout };
	struct vpmu_error error;
	struct vpmu_smt *smt;
	struct seat *seats;

	if (argc != 8)
		errx(2, "usage: fake-vcpu BOARD SEAT POLICY LOCKS CPUS SLICE_US COUNTERS");
	seats = mmap(NULL, SEATS * sizeof(*seats), PROT_READ | PROT_WRITE, MAP_SHARED,
		     open(argv[1], O_RDWR), 0);
	if (seats == MAP_FAILED)
		err(2, "%s", argv[1]);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_kick }, NULL);

	config.lock_directory = argv[4];
	config.cpu_directory = argv[5];
	config.slice_us = strtoul(argv[6], NULL, 10);
	config.host_counters = strtoul(argv[7], NULL, 10);
	smt = vpmu_smt_policy_find(argv[3], &config.policy, &error) ?
		      vpmu_smt_new(&config, &error) :
		      NULL;
	if (!smt) {
		puts(error.message);
		return 1;
	}
	printf("quota %u\n", vpmu_smt_quota(smt));
	fflush(stdout);
	serve(smt, seats, &seats[strtoul(argv[2], NULL, 10) % SEATS]);
	vpmu_smt_free(smt);
	return 0;
}
