/* SPDX-License-Identifier: MIT */
/* One timer signal a round, which lands wherever the program happens to be. */
#include "program.h"
#include "handler.h"

#define ROUNDS 50
#define SPINS 200000
#define DELAY_US 200
#define ITIMER_REAL 0
#define FUTEX_WAIT 0

_start:
	catch	SIGALRM
	xor	%ebx, %ebx
	retires	1, 0, 1

round:
	mov	$ITIMER_REAL, %edi
	mov	$one_shot, %esi
	xor	%edx, %edx
	retires	3, 0, 3, ROUNDS
	system_call __NR_setitimer, ROUNDS

	mov	$SPINS, %ecx
	retires	1, 0, 1, ROUNDS
1:	imul	%ecx, %eax
	dec	%ecx
	jnz	1b
	retires	3, 1, (MULTIPLY_CYCLES + 2), (ROUNDS * SPINS)

	/* Sleeps only if the signal is yet to come, and takes the same instructions either way. */
	mov	$handled, %edi
	mov	$FUTEX_WAIT, %esi
	mov	%ebx, %edx
	xor	%r10d, %r10d
	retires	4, 0, 4, ROUNDS
	system_call __NR_futex, ROUNDS

	inc	%ebx
	expect_equal handled, %ebx, ROUNDS
	cmp	$ROUNDS, %ebx
	jne	round
	retires	3, 1, 3, ROUNDS

	exit

handler:
	incl	handled
	retires	1, 0, 1, ROUNDS
	return_from_handler ROUNDS

	.data
one_shot:
	.quad	0, 0, 0, DELAY_US
handled:
	.long	0
