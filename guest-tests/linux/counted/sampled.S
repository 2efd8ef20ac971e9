/* SPDX-License-Identifier: MIT */
/*
 * A program whose whole trace is known: the labels before_N, then ROUNDS times the labels round_N,
 * then the labels after_N. A round has a prime number of instructions, so that samples visit all.
 */
#include "program.h"

#define ROUNDS 364

rounds = ROUNDS

_start:
before_0:	mov	$ROUNDS, %ebx
before_1:	cld
	retires	2, 0, 2

round_0:	mov	$buffer, %edi
round_1:	mov	$20, %ecx
round_2:	rep stosb
round_3:	call	round_4
round_6:	test	%ebx, %ebx
round_7:	jz	fail
round_8:	jmp	round_9
		ud2
round_4:	imul	%ebx, %eax
round_5:	ret
round_9:	dec	%ebx
round_10:	jnz	round_0
	retires	11, 5, (9 + REP_CYCLES + 20 + MULTIPLY_CYCLES), ROUNDS

after_0:	xor	%edi, %edi
after_1:	mov	$__NR_exit, %eax
after_2:	syscall
	retires	3, 1, (2 + FAR_CYCLES)

	.bss
buffer:
	.skip	20
