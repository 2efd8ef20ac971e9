/* SPDX-License-Identifier: MIT */
/* System calls that return at once, fail, and sleep. Only the way in counts in user mode. */
#include <asm/errno.h>
#include "program.h"

#define ROUNDS 2000
#define SLEEPS 20
#define NO_SUCH_CALL 9999
#define I386_NR_GETPID 20

_start:
	mov	$ROUNDS, %ebx
	retires	1, 0, 1

1:	system_call NO_SUCH_CALL, ROUNDS
	expect_equal $-ENOSYS, %eax, ROUNDS
	system_call __NR_sched_yield, ROUNDS
	system_call __NR_getpid, ROUNDS
	mov	%eax, %ebp
	mov	$I386_NR_GETPID, %eax
	int	$0x80
	retires	3, 1, (2 + FAR_CYCLES), ROUNDS
	expect_equal %ebp, %eax, ROUNDS
	dec	%ebx
	jnz	1b
	retires	2, 1, 2, ROUNDS

	mov	$SLEEPS, %ebx
	mov	$one_millisecond, %edi
	xor	%esi, %esi
	retires	3, 0, 3

1:	system_call __NR_nanosleep, SLEEPS
	expect_equal $0, %eax, SLEEPS
	dec	%ebx
	jnz	1b
	retires	2, 1, 2, SLEEPS

	exit

	.data
one_millisecond:
	.quad	0, 1000000
