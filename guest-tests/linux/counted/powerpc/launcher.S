/* SPDX-License-Identifier: MIT */
/*
 * Runs its arguments, counts their user-mode instructions and branches on the guest's PMU as perf
 * would, and prints both in octal. The totals are for this program alone.
 */
#include "program.h"

#define DIGITS 22

.macro open_counter attributes:req, register:req
	load	%r3, \attributes
	li	%r4, 0
	li	%r5, -1
	li	%r6, -1
	li	%r7, 8 /* closed on exec */
	system_call __NR_perf_event_open
	mr	\register, %r3
	retires	7, 0, 7
.endm

.macro print_counter register:req
	mr	%r3, \register
	load	%r17, count
	mr	%r4, %r17
	li	%r5, 8
	system_call __NR_read
	expect_equal 8, %r3
	ld	%r6, 0(%r17)
	load	%r4, (line + DIGITS)
	li	%r14, DIGITS
	retires	9, 0, 9
1:	andi.	%r7, %r6, 7
	addi	%r7, %r7, '0'
	stbu	%r7, -1(%r4)
	srdi	%r6, %r6, 3
	retires	4, 0, 4, DIGITS
	repeat	1b, DIGITS
	li	%r3, 1
	li	%r5, DIGITS + 1
	retires	2, 0, 2
	system_call __NR_write
.endm

_start:
	open_counter instructions, %r15
	open_counter branches, %r16
	system_call __NR_fork
	cmpdi	%r3, 0
	beq	child
	retires	2, 1, 2, 2

	li	%r4, 0
	li	%r5, 0
	li	%r6, 0
	retires	3, 0, 3
	system_call __NR_wait4
	print_counter %r15
	print_counter %r16
	exit

child:
	addi	%r4, %r1, 16
	ld	%r3, 0(%r4)
	li	%r5, 0
	retires	3, 0, 3
	system_call __NR_execve
	b	fail

/* A hardware event that is disabled until an exec, inherited, and without kernel or hypervisor. */
.macro attributes event:req
	.long	0, 64
	.quad	\event, 0, 0, 0, (1 << 0 | 1 << 1 | 1 << 5 | 1 << 6 | 1 << 12), 0, 0
.endm

	.data
	.balign	8
instructions:
	attributes 1
branches:
	attributes 4
count:
	.quad	0
line:
	.fill	DIGITS + 1, 1, '\n'
