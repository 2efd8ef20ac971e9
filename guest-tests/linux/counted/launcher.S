/* SPDX-License-Identifier: MIT */
/*
 * Runs its arguments with no environment and as process 1 of a new namespace, so that nothing of
 * the caller's reaches them. Given the right, it also keeps them from preempting each other. It
 * counts their user-mode instructions and branches on the guest's PMU, as perf would, and prints
 * both in hexadecimal. The totals are for this program alone.
 */
#include "program.h"

#define NEW_USER_AND_PID_NAMESPACES 0x30000000
#define DIGITS 16
#define FIRST_IN_FIRST_OUT 1

.macro open_counter attributes:req, register:req
	lea	\attributes(%rip), %rdi
	xor	%esi, %esi
	mov	$-1, %edx
	mov	$-1, %r10d
	mov	$8, %r8d /* closed on exec */
	system_call __NR_perf_event_open
	mov	%eax, \register
	retires	6, 0, 6
.endm

.macro print_counter register:req
	mov	\register, %edi
	lea	count(%rip), %rsi
	mov	$8, %edx
	system_call __NR_read
	expect_equal $8, %eax
	mov	count(%rip), %rbx
	lea	line(%rip), %rsi
	lea	numerals(%rip), %rdi
	mov	$DIGITS, %ecx
	retires	7, 0, 7
1:	mov	%ebx, %eax
	and	$15, %eax
	mov	(%rdi, %rax), %al
	mov	%al, -1(%rsi, %rcx)
	shr	$4, %rbx
	dec	%ecx
	jnz	1b
	retires	7, 1, 7, DIGITS
	mov	$1, %edi
	mov	$(DIGITS + 1), %edx
	retires	2, 0, 2
	system_call __NR_write
.endm

_start:
	xor	%edi, %edi
	mov	$FIRST_IN_FIRST_OUT, %esi
	lea	priority(%rip), %rdx
	retires	3, 0, 3
	system_call __NR_sched_setscheduler

	open_counter instructions, %r12d
	open_counter branches, %r13d
	mov	$NEW_USER_AND_PID_NAMESPACES, %edi
	retires	1, 0, 1
	system_call __NR_unshare
	expect_equal $0, %eax
	system_call __NR_fork
	test	%eax, %eax
	jz	child
	retires	2, 1, 2, 2

	mov	%eax, %edi
	xor	%esi, %esi
	xor	%edx, %edx
	xor	%r10d, %r10d
	retires	4, 0, 4
	system_call __NR_wait4
	print_counter %r12d
	print_counter %r13d
	exit

child:
	lea	16(%rsp), %rsi
	mov	(%rsi), %rdi
	xor	%edx, %edx
	retires	3, 0, 3
	system_call __NR_execve
	jmp	fail

/* A hardware event that is disabled until an exec, inherited, and without kernel or hypervisor. */
.macro attributes event:req
	.long	0, 64
	.quad	\event, 0, 0, 0, (1 << 0 | 1 << 1 | 1 << 5 | 1 << 6 | 1 << 12), 0, 0
.endm

	.data
instructions:
	attributes 1
branches:
	attributes 4
priority:
	.long	1
count:
	.quad	0
numerals:
	.ascii	"0123456789abcdef"
line:
	.fill	DIGITS + 1, 1, '\n'
