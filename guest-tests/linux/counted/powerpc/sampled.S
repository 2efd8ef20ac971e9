/* SPDX-License-Identifier: MIT */
/* As ../sampled.S: the labels give the whole trace, and a round has a prime number of them. */
#include "program.h"

#define ROUNDS 364

rounds = ROUNDS

_start:
before_0:	li	%r14, ROUNDS
before_1:	nop
	retires	2, 0, 2

round_0:	ld	%r3, 0(%r1)
round_1:	std	%r3, -8(%r1)
round_2:	lwsync
round_3:	bl	round_4
round_6:	cmpdi	%r14, 0
round_7:	beq	fail
round_8:	b	round_9
		trap
round_4:	mulld	%r3, %r3, %r14
round_5:	blr
round_9:	addic.	%r14, %r14, -1
round_10:	bne	round_0
	retires	11, 5, (9 + FENCE_CYCLES + MULTIPLY_CYCLES), ROUNDS

after_0:	li	%r3, 0
after_1:	li	%r0, __NR_exit
after_2:	sc
	retires	3, 1, (2 + FAR_CYCLES)
