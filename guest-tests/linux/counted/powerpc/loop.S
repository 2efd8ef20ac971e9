/* SPDX-License-Identifier: MIT */
/* A plain loop, with a call in it. */
#include "program.h"

#define ROUNDS 30000000

_start:
	load	%r14, ROUNDS
	retires	2, 0, 2

1:	mulld	%r3, %r3, %r14
	bl	leaf
	retires	2, 1, (MULTIPLY_CYCLES + 1), ROUNDS
	repeat	1b, ROUNDS

	exit

leaf:
	addi	%r3, %r3, 1
	blr
	retires	2, 1, 2, ROUNDS
end:
