/* SPDX-License-Identifier: MIT */
/*
 * Macros for programs (see program.h). Write the steps in the order in which they run; code that
 * lies elsewhere goes between out_of_line and in_line. %r12, %r14 and %r15 are taken.
 */
#include "program.h"

/* A step without code: another visit to an instruction, or one that lies elsewhere. */
.macro visit address, kind=PLAIN, cycles=1, times=1
	.pushsection .rodata.steps, "a"
	.long \address, .Lring, \kind, \cycles, \times
	.popsection
.endm

.macro step kind, cycles, instruction:vararg
	visit .Lstep\@, \kind, \cycles
.Lstep\@:
	\instruction
.endm

.macro op instruction:vararg
	step PLAIN, 1, \instruction
.endm

.macro costs cycles, instruction:vararg
	step PLAIN, \cycles, \instruction
.endm

.macro branch kind, instruction:vararg
	step \kind, 1, \instruction
.endm

.macro far instruction:vararg
	step FAR, COST_FAR, \instruction
.endm

/* The last `count` iterations of the REP instruction at the address, and its completion. */
.macro finish_rep address, count, cycles=1
	.if \count > 1
	visit \address, 0, \cycles, (\count-1)
	.endif
	.if \count
	visit \address, PLAIN, (COST_REP+\cycles)
	.else
	visit \address, PLAIN, COST_REP
	.endif
.endm

.macro repeats count, cycles, instruction:vararg
	finish_rep .Lrep\@, \count, \cycles
.Lrep\@:
	\instruction
.endm

.macro out_of_line
	.subsection 1
.endm

.macro in_line
	.subsection 0
.endm

/* Its NOPs share a translation block with what precedes them, and must not be counted. */
.macro not_reached
	nop
	nop
	int $VECTOR_ASTRAY
.endm

/* The first step in the kernel, after SYSCALL, SYSENTER or the program's vector. */
.macro land
	.set .Lring, 0
	visit continue_at_r15, JUMP_INDIRECT
.endm

.macro to_user
	op pushf
	op pop %r11
	op mov $.Luser\@, %ecx
	far sysretq
	.set .Lring, 3
.Luser\@:
.endm

.macro to_kernel
	op mov $.Lkernel\@, %r15d
	far syscall
	land
.Lkernel\@:
.endm

/*
 * Between try and caught, the last step raises the program's vector. The program then carries on
 * in the ring that it was in.
 */
.macro try
	op mov $99f, %r15d
.endm

.macro caught
	not_reached
	.set .Lring_before, .Lring
	land
	.code64
99:	op mov %r14, %rsp
	.if .Lring_before
	to_user
	.endif
.endm

.macro faults instruction:vararg
	step 0, 0, \instruction
	caught
.endm

.macro to_32_bits
	op push $(KERNEL_CS32 + .Lring / 3 * (USER_CS32 - KERNEL_CS32))
	op push $.Lcompat\@
	far lretq
	.code32
.Lcompat\@:
.endm

.macro to_64_bits
	far ljmp $(KERNEL_CS + .Lring / 3 * (USER_CS - KERNEL_CS)), $.Llong\@
	.code64
.Llong\@:
.endm

.macro program name, ring=0, vector=NO_FAULT, needs=0, hole=HOLE, symbol
	.pushsection .rodata.names, "a"
.Lname\@:
	.asciz "\name in ring \ring"
	.section .rodata.steps, "a"
	.balign 4
.Lsteps\@:
	.section programs, "a"
	.balign 8
	.ifnb \symbol
	.globl \symbol
\symbol:
	.endif
	.quad .Lname\@, .Lcode\@, .Lsteps\@, 98f, \vector, \needs, \hole
	.popsection

	.text
.Lcode\@:
	.irp register, rbx, r12, r14, r15
	push %\register
	.endr
	mov %rsp, %r14
	mov %edi, %r12d
	mov %edi, %ecx
	mov %esi, %eax
	shld $32, %rsi, %rdx
	.set .Lring, 0
	costs COST_SYSTEM, wrmsr
	.if \ring
	to_user
	.endif
.endm

.macro end_program
	.if .Lring
	to_kernel
	.endif
	op mov %r12d, %ecx
	op xor %eax, %eax
	op xor %edx, %edx
	.pushsection .rodata.steps, "a"
98:
	.popsection
	step 0, 0, wrmsr
	.irp register, r15, r14, r12, rbx
	pop %\register
	.endr
	ret
.endm
