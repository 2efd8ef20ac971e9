/* SPDX-License-Identifier: MIT */
/* Page faults, units that Linux turns on at first use, and traps, each in the middle of a block. */
#include "program.h"

#define SIGTRAP 5
#define SA_NODEFER 0x40000000

#define PAGES 30 /* too few for a huge page */
#define TRAPS 50

least_page_faults = PAGES

_start:
	load	%r15, pages
	li	%r14, PAGES
	retires	3, 0, 3
1:	std	%r14, 0(%r15)
	addis	%r15, %r15, 1
	fmr	%f1, %f2
	vor	%v1, %v2, %v2
	xxlor	%vs3, %vs4, %vs4
	retires	5, 0, 5, PAGES
	repeat	1b, PAGES

	li	%r3, SIGTRAP
	load	%r4, action
	li	%r5, 0
	li	%r6, 8
	li	%r14, TRAPS
	retires	6, 0, 6
	system_call __NR_rt_sigaction
	expect_equal 0, %r3

	/* The second trap is taken, and does not retire. The vDSO calls the handler with a bctrl. */
1:	tdeqi	%r14, 0
	tdnei	%r14, 0
	nop
	b	fail
handler:
	retires	2, 1, 2, TRAPS
	repeat	1b, TRAPS

	exit

	.data
	.balign	8
action:
	.quad	handler, SA_NODEFER, 0, 0

	.bss
	.balign	PAGE
pages:
	.skip	PAGES * PAGE
