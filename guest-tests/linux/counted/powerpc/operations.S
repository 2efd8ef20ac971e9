/* SPDX-License-Identifier: MIT */
/* Loads and stores of several forms, in stretches with a fault. */
#include "program.h"

#define PAGES 30

total_loads = 4 * PAGES
total_stores = 5 * PAGES

_start:
	load	%r15, pages
	li	%r14, PAGES
1:	ld	%r3, 0(%r15)
	stw	%r3, 8(%r15)
	lbzx	%r3, 0, %r15
	stdx	%r3, 0, %r15
	lfd	%f1, 16(%r15)
	stfd	%f1, 24(%r15)
	lxvd2x	%vs2, 0, %r15
	stvx	%v1, 0, %r15
	stbu	%r3, 32(%r15)
	dcbt	0, %r15				/* a prefetch is neither */
	addi	%r15, %r15, -32
	addis	%r15, %r15, 1
	repeat	1b, PAGES

	exit

	.bss
	.balign	PAGE
pages:
	.skip	PAGES * PAGE
