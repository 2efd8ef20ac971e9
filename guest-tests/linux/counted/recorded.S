/* SPDX-License-Identifier: MIT */
/*
 * A program whose callers and data addresses are known, with no frame pointers or unwind tables.
 * Each round calls outer, middle and inner, which reads a word of a new line and writes another.
 */
#include "program.h"

#define ROUNDS 4096
#define LINE 64
#define SPINS 20

rounds = ROUNDS

	.macro function name
	.type	\name, @function
\name:
	.endm

function _start
	mov	$ROUNDS, %ebx
	mov	$lines, %esi
	retires	2, 0, 2
call_outer:
	call	outer
	add	$LINE, %esi
	dec	%ebx
	jnz	call_outer
	retires	4, 2, 4, ROUNDS
	exit
	.size	_start, . - _start

function outer
	mov	$middle, %eax
call_middle:
	call	*%rax
	ret
	retires	3, 2, 3, ROUNDS
	.size	outer, . - outer

function middle
	/* A call that has returned is no caller. */
	call	leaf
call_inner:
	call	inner
	ret
	retires	3, 3, 3, ROUNDS
	.size	middle, . - middle

function leaf
	ret
	retires	1, 1, 1, ROUNDS
	.size	leaf, . - leaf

function inner
first_load:
	mov	(%rsi), %rax
second_load:
	mov	8(%rsi), %rdx
the_store:
	mov	%rax, 16(%rsi)
	mov	$SPINS, %ecx
1:	dec	%ecx
	jnz	1b
	ret
	retires	(5 + 2 * SPINS), (1 + SPINS), (5 + 2 * SPINS), ROUNDS
	.size	inner, . - inner

	.bss
	.balign	PAGE
lines:
	.skip	ROUNDS * LINE
