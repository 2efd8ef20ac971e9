/* SPDX-License-Identifier: MIT */
/* A plain loop, with a call in it. */
#include "program.h"

#define ROUNDS 1000000

_start:
	mov	$ROUNDS, %ebx
	retires	1, 0, 1

1:	imul	%ebx, %eax
	call	leaf
	dec	%ebx
	jnz	1b
	retires	4, 2, (MULTIPLY_CYCLES + 3), ROUNDS

	exit

leaf:
	inc	%eax
	ret
	retires	2, 1, 2, ROUNDS
