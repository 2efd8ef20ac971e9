/* SPDX-License-Identifier: MIT */
/* Interrupts in mid-block. An instruction that causes one has not retired, unless it is traced. */
#include "program.inc"

#define FPSCR_ENABLE_INVALID 24
#define MSR_FE_PRECISE 0x900

.irp state, SUPERVISOR, PROBLEM

program "an illegal instruction", \state, VECTOR_PROGRAM
	faults .long 0
end_program

program "traps", \state, VECTOR_PROGRAM
	op li %r4, 1
	op tdeqi %r4, 0
	op twne %r4, %r4
	faults tdeqi %r4, 1
	faults trap
end_program

program "a load and a store that fault", \state, VECTOR_DATA_STORAGE
	set %r4, HOLE
	faults ld %r5, 0(%r4)
	faults stw %r5, 0(%r4)
end_program

program "dcbz and ldarx that fault", \state, VECTOR_DATA_STORAGE
	set %r4, HOLE
	faults dcbz 0, %r4
	faults ldarx %r5, 0, %r4
end_program

program "a load outside every segment", \state, VECTOR_DATA_SEGMENT
	set %r4, NO_SEGMENT
	faults ld %r5, 0(%r4)
end_program

/* Little-endian mode has no lmw. */
program "misaligned accesses", \state, VECTOR_ALIGNMENT
	op addi %r4, %r9, 1
	faults lwarx %r5, 0, %r4
	faults .long 0xbbe90000 /* lmw r31, 0(r9) */
end_program

program "a vector instruction while they are off", \state, VECTOR_VECTOR_UNAVAILABLE
	faults vor 0, 0, 0
end_program

program "a call to an absent page", \state, VECTOR_INSTRUCTION_STORAGE
	try
	branch CALL, bla HOLE
	visit HOLE, 0, 0
	caught
end_program

program "a load that faults and is tried again", \state, VECTOR_DATA_STORAGE
	try
	set %r4, HOLE
	visit 1f, 0, 0
	out_of_line
	land VECTOR_DATA_STORAGE
	op mr %r4, %r9
	far rfid
	in_line
	.set .Lstate, \state
1:	loads ld %r5, 0(%r4)
	op nop
end_program

program "a prefixed load that faults", \state, VECTOR_DATA_STORAGE, NEEDS_POWER10
	set %r4, HOLE
	branch JUMP, b 1f
	.balign 64
1:	faults pld %r5, 0(%r4)
end_program

/* The assembler would move a prefix that is written as one. */
program "a prefixed instruction across 64 bytes", \state, VECTOR_ALIGNMENT, NEEDS_POWER10
	branch JUMP, b 1f
	.balign 64
	.skip 60 - 4 * 4
1:	faults .long 0x06000000, 0x38630001 /* paddi r3, r3, 1 */
end_program

.endr

program "an enabled floating-point exception", SUPERVISOR, VECTOR_PROGRAM
	op xxlxor 0, 0, 0
	op mtfsb1 FPSCR_ENABLE_INVALID
	return_to SUPERVISOR, MSR_FE_PRECISE
	faults fdiv 1, 0, 0
	op mtfsf 0xff, 0
end_program

program "privileged instructions", PROBLEM, VECTOR_PROGRAM
	faults mfmsr %r3
	faults mfspr %r3, PMC(1)
	faults rfid
end_program

.set .Lpmc1_alias, USER_ALIAS(PMC(1))
program "a write that PMCC forbids", PROBLEM, VECTOR_PROGRAM, NEEDS_PMCC_0
	faults mtspr .Lpmc1_alias, %r3
end_program

program "unavailable facilities", SUPERVISOR, VECTOR_FACILITY_UNAVAILABLE, NEEDS_EBB
	costs COST_SPR, mfspr %r4, SPR_FSCR
	op li %r5, 0
	costs COST_SPR, mtspr SPR_FSCR, %r5
	to_problem_state
	faults mfspr %r3, SPR_TAR
	faults mfspr %r3, BESCR
	faults rfebb 1
	to_supervisor_state
	costs COST_SPR, mtspr SPR_FSCR, %r4
end_program

program "single steps", SUPERVISOR, VECTOR_TRACE, NEEDS_NO_ALERT
	try
	return_to PROBLEM, (MSR_PR|MSR_SE)
	loads ld %r3, 0(%r9)
	not_reached
	land VECTOR_TRACE
	try
	return_to PROBLEM, (MSR_PR|MSR_SE)
	branch CALL, bl 1f
1:	not_reached
	land VECTOR_TRACE
	unmask
end_program
