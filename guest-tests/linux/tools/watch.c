// SPDX-License-Identifier: MIT
/*
 * Usage: watch OFFSET
 * Fills two fresh pages with REP STOSB, with a data breakpoint on the byte at OFFSET. Prints how
 * many traps came, and how many bytes had been stored at the last.
 */
#define _GNU_SOURCE
#include <err.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define SIZE 8192

static volatile sig_atomic_t traps, stored;

static void on_trap(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	traps++;
	stored = SIZE - (int)((ucontext_t *)context)->uc_mcontext.gregs[REG_RCX];
}

static void watch(const char *byte)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.sample_period = 1,
		.exclude_kernel = 1,
		.remove_on_exec = 1,
		.sigtrap = 1,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = (uintptr_t)byte,
		.bp_len = HW_BREAKPOINT_LEN_1,
	};

	if (sigaction(SIGTRAP, &action, NULL) ||
	    syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) < 0)
		err(1, "setting the breakpoint");
}

int main(int argc, char **argv)
{
	char *next = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t left = SIZE;

	if (argc != 2)
		errx(2, "usage: watch OFFSET");
	if (next == MAP_FAILED)
		err(1, "mmap");
	watch(next + strtol(argv[1], NULL, 0));
	__asm__ volatile("rep stosb" : "+D"(next), "+c"(left) : "a"(1) : "memory");
	printf("%d %d\n", traps, stored);
	return 0;
}
