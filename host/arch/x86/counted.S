/* SPDX-License-Identifier: MIT */
/* The programs of counted/programs.h. SYSCALL is a branch too. */
#include <asm/unistd.h>
#include "counted/programs.h"

/* Two instructions, of which one is a branch. */
.macro repeat label:req, register:req
	dec	\register
	jnz	\label
.endm

/* 1 + 2 * turns instructions, and a branch for each turn. */
.macro spin turns:req
	mov	$\turns, %eax
9:	repeat	9b, %eax
.endm

/* Five instructions, of which one is a branch. The byte is in the red zone. */
.macro transfer number:req, descriptor:req
	mov	$\number, %eax
	mov	\descriptor, %rdi
	lea	-8(%rsp), %rsi
	mov	$1, %edx
	syscall
.endm

program loop, 2, 1
1:	repeat	1b, %rdi
	ret

program calls, 6, 5
	lea	leaf(%rip), %rax
1:	call	leaf
	call	*%rax
	repeat	1b, %rdi
leaf:	ret

program system_calls, (2 + 1 + 2 * CALL_TURNS + 2), (1 + CALL_TURNS + 1), 1
1:	mov	$__NR_getppid, %eax
	syscall
	spin	CALL_TURNS
	repeat	1b, %rdi
	ret

program reads, (1 + 1 + 2 * READ_TURNS + 2), (READ_TURNS + 1)
	mov	%esi, %ecx
1:	rdpmc
	spin	READ_TURNS
	repeat	1b, %rdi
	ret

program switches, (2 * 5 + 1 + 2 * SWITCH_TURNS + 2), (2 + SWITCH_TURNS + 1), 2
	mov	%rdi, %r8
	mov	%rsi, %r9
	mov	%rdx, %r10
1:	transfer __NR_write, %r9
	transfer __NR_read, %r10
	spin	SWITCH_TURNS
	repeat	1b, %r8
	ret

	.section .note.GNU-stack, "", @progbits
