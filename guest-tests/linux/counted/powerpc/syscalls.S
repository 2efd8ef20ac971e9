/* SPDX-License-Identifier: MIT */
/* System calls that return at once, sleep and fork. Only the way in counts in user mode. */
#include "program.h"

#define ROUNDS 20000
#define SLEEPS 20

_start:
	li	%r14, ROUNDS
	retires	1, 0, 1
1:	system_call __NR_getppid, ROUNDS
	repeat	1b, ROUNDS

	system_call __NR_fork
	mr	%r15, %r3
	li	%r14, SLEEPS
	retires	2, 0, 2, 2
1:	load	%r3, one_millisecond
	li	%r4, 0
	retires	3, 0, 3, (2 * SLEEPS)
	system_call __NR_nanosleep, (2 * SLEEPS)
	expect_equal 0, %r3, (2 * SLEEPS)
	repeat	1b, (2 * SLEEPS)

	/* The child has none to wait for. */
	mr	%r3, %r15
	li	%r4, 0
	li	%r5, 0
	li	%r6, 0
	retires	4, 0, 4, 2
	system_call __NR_wait4, 2
	exit	2

	.data
	.balign	8
one_millisecond:
	.quad	0, 1000000
