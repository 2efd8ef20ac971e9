/* SPDX-License-Identifier: MIT */
/*
 * Macros for programs (see program.h). Write the steps in the order in which they run; code that
 * lies elsewhere goes between out_of_line and in_line. A program has r3 to r8 to itself, and finds
 * the address of some data in r9. r10 is the macros' scratch, r11 holds FC, and r12 the MSR.
 */
#include "powerpc/asm.inc"
#include "program.h"

	.machine power10

/* A step without code: another visit to an instruction, or one that lies elsewhere. */
.macro visit address, kind=PLAIN, cycles=1
	.pushsection .rodata.steps, "a"
	.long \address, .Lstate, \kind, \cycles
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

.macro loads instruction:vararg
	step (PLAIN|LOAD), 1, \instruction
.endm

.macro branch kind, instruction:vararg
	step \kind, 1, \instruction
.endm

.macro far instruction:vararg
	step FAR, COST_FAR, \instruction
.endm

.macro set register, value
	op lis \register, (\value)@h
	op ori \register, \register, (\value)@l
.endm

.macro out_of_line
	.subsection 1
.endm

.macro in_line
	.subsection 0
.endm

/* Its first instructions share a translation block with what precedes them, and must not count. */
.macro not_reached
	nop
	ld %r10, 0(%r9)
	ba 0x100
.endm

.macro mask
	op li %r10, 0
	op mtmsrd %r10, 1
	.set .Lstate, SUPERVISOR | MASKED
.endm

.macro unmask
	op mtmsrd %r12
	.set .Lstate, SUPERVISOR
.endm

/* Masks first, since an interrupt would overwrite SRR0 and SRR1. */
.macro return_to state, msr_bits
	mask
	op ori %r10, %r12, \msr_bits
	costs COST_SPR, mtsrr1 %r10
	set %r10, .Lreturn\@
	costs COST_SPR, mtsrr0 %r10
	far rfid
	.set .Lstate, \state
	not_reached
.Lreturn\@:
.endm

.macro to_problem_state
	return_to PROBLEM, MSR_PR
.endm

/* Between try and land, the last step causes an interrupt. */
.macro try
	set %r10, 99f
	op mtctr %r10
.endm

.macro land vector
	.set .Lstate, SUPERVISOR | MASKED
	visit \vector, JUMP_INDIRECT
99:
.endm

.macro to_supervisor_state
	try
	far sc
	not_reached
	land VECTOR_SYSTEM_CALL
	unmask
.endm

/* Lands at the program's vector, and carries on in the state that it was in. */
.macro caught
	not_reached
	.set .Lstate_before, .Lstate
	land .Lvector
	unmask
	.if .Lstate_before == PROBLEM
	to_problem_state
	.endif
.endm

.macro faults instruction:vararg
	try
	op addi %r3, %r3, 1
	step 0, 0, \instruction
	caught
.endm

.macro program name, state, vector=NO_FAULT, needs=0, symbol
	.pushsection .rodata.names, "a"
.Lname\@:
	.ascii "\name"
	.if \state == PROBLEM
	.ascii " in problem state"
	.endif
	.byte 0
	.section .rodata.steps, "a"
	.balign 4
.Lsteps\@:
	.section programs, "a"
	.balign 8
	.ifnb \symbol
	global \symbol
	.endif
	.quad .Lname\@, .Lcode\@, .Lsteps\@, 98f, \vector, \needs
	.popsection

	.text
.Lcode\@:
	mflr %r0
	std %r0, 16(%r1)
	load_address %r9, program_data
	lis %r11, 0x4000
	add %r11, %r11, %r11
	mfmsr %r12
	.set .Lvector, \vector
	.set .Lstate, SUPERVISOR
	costs COST_SPR, mtspr MMCR0, %r3
	.if \state == PROBLEM
	to_problem_state
	.endif
.endm

.macro end_program
	.if .Lstate == PROBLEM
	to_supervisor_state
	.endif
	costs COST_SPR, mfspr %r3, MMCR0
	.pushsection .rodata.steps, "a"
98:
	.popsection
	step 0, 0, mtspr MMCR0, %r11
	ld %r0, 16(%r1)
	mtlr %r0
	blr
.endm

	.comm program_data, 256, 128
