/* SPDX-License-Identifier: MIT */
/* Programs that fault or trap in the middle of a translation block. */
#include "program.inc"

#define NON_CANONICAL 0x8000000000000000
#define VECTOR_KERNEL_ONLY 0x82
#define MSR_ABSENT_EVERYWHERE 0x3f7 /* PEBS_FRONTEND */
#define DR7_DR1_ON_EXECUTION 0x4

.macro fault_program name, ring, vector, prepare, instruction:vararg
program "\name", \ring, \vector
	try
	\prepare
	costs COST_MULTIPLY, imul %ebx, %ebx
	faults \instruction
end_program
.endm

.macro nothing
.endm

.macro zero_divisor
	op xor %ecx, %ecx
.endm

.macro bad_address
	op movabs $NON_CANONICAL, %rax
.endm

.macro absent_register
	op mov $MSR_ABSENT_EVERYWHERE, %ecx
.endm

/* For ring 3 only: in ring 0 the fault itself would need this stack. */
.macro stack_in_hole
	op mov $HOLE + 64, %esp
.endm

.macro start_stepping
	op pushf
	op orl $FLAGS_TF, (%rsp)
	op popf
.endm

fault_program "#PF on CALL", 3, VECTOR_PF, stack_in_hole, call .
fault_program "#PF on RET", 3, VECTOR_PF, stack_in_hole, ret
fault_program "INT n through a kernel gate", 3, VECTOR_GP, nothing, int $VECTOR_KERNEL_ONLY
fault_program "#GP on HLT", 3, VECTOR_GP, nothing, hlt
fault_program "#GP on SYSRET", 3, VECTOR_GP, nothing, sysretq

.irp ring, 0, 3

fault_program "#PF on a load", \ring, VECTOR_PF, nothing, mov HOLE, %eax
fault_program "#PF on half a store", \ring, VECTOR_PF, nothing, mov %eax, HOLE - 2
fault_program "#PF on an atomic", \ring, VECTOR_PF, nothing, lock incl HOLE
fault_program "#PF on an indirect CALL", \ring, VECTOR_PF, nothing, call *HOLE
fault_program "#PF on a far JMP", \ring, VECTOR_PF, nothing, ljmp *HOLE
fault_program "#UD", \ring, VECTOR_UD, nothing, ud2
fault_program "#UD on a LOCK prefix", \ring, VECTOR_UD, nothing, .byte 0xf0, 0x90
fault_program "#DE", \ring, VECTOR_DE, zero_divisor, div %ecx
fault_program "#GP on an address", \ring, VECTOR_GP, bad_address, mov (%rax), %eax
fault_program "#GP on RDMSR", \ring, VECTOR_GP, absent_register, rdmsr
fault_program "#GP on WRMSR", \ring, VECTOR_GP, absent_register, wrmsr
fault_program "#GP on RDPMC", \ring, VECTOR_GP, absent_register, rdpmc

program "#GP on a far RET and on IRET", \ring, VECTOR_GP
	.irp name, lretq, iretq
	try
	op push $0
	op push $0
	op push $2
	op push $0	/* CS */
	op push $0
	faults \name
	.endr
end_program

program "#PF before a branch in the same block", \ring, VECTOR_PF
	try
	step 0, 0, mov HOLE, %eax
	call 1f
1:	caught
end_program

program "#PF at the target of a jump", \ring, VECTOR_PF
	try
	branch JUMP, jmp HOLE
	visit HOLE, 0, 0
	caught
end_program

program "#PF at the target of an indirect jump", \ring, VECTOR_PF
	try
	op mov $HOLE, %eax
	branch JUMP_INDIRECT, jmp *%rax
	visit HOLE, 0, 0
	caught
end_program

program "#PF on the second half of an instruction", \ring, VECTOR_PF, hole=.Lcode_hole\ring
	try
	branch JUMP, jmp 1f
	.balign PAGE_SIZE
	.skip PAGE_SIZE - 4
1:	op nop
	op nop
	step 0, 0, mov $0x12345678, %eax
	.set .Lcode_hole\ring, 1b + 4
	.balign PAGE_SIZE
	caught
end_program

program "single steps", \ring, VECTOR_DB
	try
	start_stepping
	costs COST_MULTIPLY, imul %eax, %eax
	caught
	try
	start_stepping
	branch JUMP, jmp 1f
1:	caught
	try
	op mov $DATA, %edi
	op mov $3, %ecx
	start_stepping
	step 0, 1, rep stosb
	caught
end_program

program "a data breakpoint", \ring, VECTOR_DB
	try
	op mov WATCHED, %eax
	op mov %eax, WATCHED
	caught
	try
	start_stepping
	op mov %eax, WATCHED
	caught
end_program

program "an instruction breakpoint", 0, VECTOR_DB
	op mov $1f, %eax
	costs COST_SYSTEM, mov %rax, %dr1
	op mov $DR7_DR1_ON_EXECUTION, %eax
	costs COST_SYSTEM, mov %rax, %dr7
	.if \ring
	to_user
	.endif
	try
	op nop
1:	faults nop
end_program

.endr
