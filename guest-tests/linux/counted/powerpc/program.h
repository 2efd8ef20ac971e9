/* SPDX-License-Identifier: MIT */
/* What the counted programs for POWER share. A system call changes r0 to r12, CR0 and CTR. */
/* clang-format off */
#include "../totals.h"

#define PAGE 65536

/* Two instructions, for a number or an address below 2^31. The caller accounts for them. */
.macro load register:req, value:req
	lis	\register, (\value)@h
	ori	\register, \register, (\value)@l
.endm

/* The rest account for themselves. */
.macro system_call number:req, times=1
	li	%r0, \number
	sc
	retires	2, 1, (1 + FAR_CYCLES), (\times)
.endm

.macro expect_equal value:req, register:req, times=1
	cmpdi	\register, \value
	bne	fail
	retires	2, 1, 2, (\times)
.endm

/* Goes back to the label until r14 has counted down to 0. */
.macro repeat label:req, times:req
	addic.	%r14, %r14, -1
	bne	\label
	retires	2, 1, 2, (\times)
.endm

.macro exit times=1
	li	%r3, 0
	retires	1, 0, 1, (\times)
	system_call __NR_exit, (\times)
.endm

	.abiversion 2
	.section .note.GNU-stack, "", @progbits
	.text
	.globl	_start
fail:
	li	%r3, 1
	li	%r0, __NR_exit_group
	sc
