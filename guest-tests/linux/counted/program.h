/* SPDX-License-Identifier: MIT */
/*
 * For static assembly programs whose user-mode counts are worked out by hand. Each stretch of code
 * is followed by a `retires` line. The assembler adds those up in the symbols total_instructions,
 * total_branches and total_cycles, where the tests find them.
 *
 * No path through such a program may depend on scheduling, unless it ends in `fail`.
 */
/* clang-format off */
#define __ASSEMBLY__ /* Linux's headers then give only constants */
#include <asm/unistd.h>

#define PAGE 4096

/* Cost model 1. Other instructions take one cycle. */
#define MULTIPLY_CYCLES 3
#define DIVIDE_CYCLES 25
#define LOCK_CYCLES 20
#define FENCE_CYCLES 20
#define FAR_CYCLES 50
#define REP_CYCLES 20 /* and one for each iteration */

total_instructions = 0
total_branches = 0
total_cycles = 0

.macro retires instructions:req, branches:req, cycles:req, times=1
	total_instructions = total_instructions + (\times) * (\instructions)
	total_branches = total_branches + (\times) * (\branches)
	total_cycles = total_cycles + (\times) * (\cycles)
.endm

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
