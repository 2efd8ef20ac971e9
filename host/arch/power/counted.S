/* SPDX-License-Identifier: MIT */
/* The programs of counted/programs.h. sc is a branch too, and changes r0 to r12, CR0 and CTR. */
#include <asm/unistd.h>
#include "counted/programs.h"

/* Two instructions, of which one is a branch. */
.macro repeat label:req, register:req
	addic.	\register, \register, -1
	bne	\label
.endm

/* 1 + 2 * turns instructions, and a branch for each turn. */
.macro spin turns:req
	li	%r3, \turns
9:	repeat	9b, %r3
.endm

/* Five instructions, of which one is a branch. The byte is in the red zone. */
.macro transfer number:req, descriptor:req
	li	%r0, \number
	mr	%r3, \descriptor
	addi	%r4, %r1, -32
	li	%r5, 1
	sc
.endm

	.abiversion 2

program loop, 2, 1
1:	repeat	1b, %r3
	blr

program calls, 6, 5
	mflr	%r0
	bl	1f
leaf:	blr
1:	mflr	%r4
	mtctr	%r4
2:	bl	leaf
	bctrl
	repeat	2b, %r3
	mtlr	%r0
	blr

program system_calls, (2 + 1 + 2 * CALL_TURNS + 2), (1 + CALL_TURNS + 1), 1
	std	%r31, -8(%r1)
	mr	%r31, %r3
1:	li	%r0, __NR_getppid
	sc
	spin	CALL_TURNS
	repeat	1b, %r31
	ld	%r31, -8(%r1)
	blr

program switches, (2 * 5 + 1 + 2 * SWITCH_TURNS + 2), (2 + SWITCH_TURNS + 1), 2
	std	%r31, -8(%r1)
	std	%r30, -16(%r1)
	std	%r29, -24(%r1)
	mr	%r31, %r3
	mr	%r30, %r4
	mr	%r29, %r5
1:	transfer __NR_write, %r30
	transfer __NR_read, %r29
	spin	SWITCH_TURNS
	repeat	1b, %r31
	ld	%r31, -8(%r1)
	ld	%r30, -16(%r1)
	ld	%r29, -24(%r1)
	blr

/* Linux does not tell a program which counter its event has. */
	.data
	.balign	8
	.globl	reads_program
reads_program:
	.quad	0, 0, 0, 0

	.section .note.GNU-stack, "", @progbits
