// SPDX-License-Identifier: MIT
/*
 * Usage: static-keys SECONDS
 * Has Linux patch its scheduler over and over, as perf stat does once, while another CPU keeps
 * running that code. Prints the number of rounds.
 */
#define _GNU_SOURCE
#include <err.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static void start_yielder(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		sched_yield();
}

/* The first such event switches a static key on, and the last one switches it off. */
static void toggle_key(void)
{
	struct perf_event_attr attributes = { .type = PERF_TYPE_SOFTWARE,
					      .size = sizeof(attributes),
					      .config = PERF_COUNT_SW_CPU_MIGRATIONS };
	long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	close((int)fd);
}

int main(int argc, char **argv)
{
	unsigned long rounds = 0;
	time_t end;

	if (argc != 2)
		errx(2, "usage: static-keys SECONDS");
	end = time(NULL) + strtol(argv[1], NULL, 10);
	move_to(1);
	start_yielder();
	start_yielder();
	move_to(0);
	do {
		toggle_key();
		rounds++;
	} while (time(NULL) < end);
	printf("%lu\n", rounds);
	return 0;
}
