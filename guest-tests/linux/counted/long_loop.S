/* SPDX-License-Identifier: MIT */
/* Runs for many timer ticks, and for more cycles than 32 bits hold. */
#include "program.h"

#define ROUNDS 40000000
#define FENCES 6

_start:
	mov	$ROUNDS, %ebx
	retires	1, 0, 1

1:	.rept	FENCES
	lfence
	.endr
	dec	%ebx
	jnz	1b
	retires	(FENCES + 2), 1, (FENCES * FENCE_CYCLES + 2), ROUNDS

	exit
