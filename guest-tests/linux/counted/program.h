/* SPDX-License-Identifier: MIT */
/* What the counted programs for x86 share. */
/* clang-format off */
#include "totals.h"

#define PAGE 4096

/* Two instructions, one of them a far branch, which this accounts for. Changes %rcx and %r11. */
.macro system_call number:req, times=1
	mov	$\number, %eax
	syscall
	retires	2, 1, (1 + FAR_CYCLES), (\times)
.endm

/* Two instructions, one of them a branch, which this accounts for. */
.macro expect_equal value:req, register:req, times=1
	cmp	\value, \register
	jne	fail
	retires	2, 1, 2, (\times)
.endm

/* Ends the thread with status 0, and accounts for that. */
.macro exit times=1
	xor	%edi, %edi
	retires	1, 0, 1, (\times)
	system_call __NR_exit, (\times)
.endm

	.section .note.GNU-stack, "", @progbits
	.text
	.globl	_start
fail:
	mov	$1, %edi
	mov	$__NR_exit_group, %eax
	syscall
