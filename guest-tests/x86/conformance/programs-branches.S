/* SPDX-License-Identifier: MIT */
/* Programs that transfer control. */
#include "program.inc"

/* Each kind comes a different number of times, so that no event can pass for another. */
.macro near_branches
	op xor %eax, %eax
	.rept 7
	branch NOT_TAKEN, jnz 1f
	.endr
	branch TAKEN, jz 2f
1:	not_reached
2:	branch TAKEN, jz 1f	/* taken, although it leads where it would have fallen */
1:
	.rept 6
	branch JUMP, jmp 1f
	not_reached
1:
	.endr
	op mov $1f, %eax
	branch JUMP_INDIRECT, jmp *%rax
	not_reached
1:
	.rept 3
	branch CALL, call 1f
	out_of_line
1:	op nop
	branch RETURN, ret
	in_line
	.endr
	op push $1f
	branch CALL_INDIRECT, call *(%rsp)
	out_of_line
1:	branch RETURN, ret $8
	in_line
	op push $1f
	branch RETURN, ret
	not_reached
1:
.endm

.macro loops
	op mov $3, %ecx
1:	branch TAKEN, loop 1b
	visit 1b, TAKEN
	visit 1b, NOT_TAKEN
	op inc %ecx
	op mov $5, %ecx
	branch NOT_TAKEN, jecxz 1f
	branch NOT_TAKEN, loope 1f
	branch TAKEN, loopne 2f
1:	not_reached
2:	op xor %ecx, %ecx
	branch TAKEN, jecxz 1f
	not_reached
1:
.endm

.macro iret_to ring, cs, ss
	op mov %rsp, %rax
	op push $\ss
	op push %rax
	op pushf
	op push $\cs
	op push $1f
	far iretq
	not_reached
	.set .Lring, \ring
1:
.endm

program "a mixture", symbol=mixed_program
	costs COST_MULTIPLY, imul %eax, %eax
	near_branches
	iret_to 3, USER_CS, USER_DS
	op nop
	loops
	costs COST_ATOMIC, lock incl DATA
	near_branches
	op mov $DATA, %edi
	op mov $5, %ecx
	repeats 5, 1, rep stosb
	to_kernel
	loops
	iret_to 0, KERNEL_CS, KERNEL_DS
	to_user
	costs COST_MULTIPLY, imul %eax, %eax
	op nop
end_program

program "HLT", needs=NEEDS_OVERFLOW, symbol=halting_program
	op nop
	op hlt
	op nop
end_program

program "SYSENTER and SYSEXIT", needs=NEEDS_INTEL
	op mov %rsp, %rcx
	op mov $1f, %edx
	op mov $2f, %r15d
	far sysexitq
	.set .Lring, 3
1:	op nop
	far sysenter
	land
2:	op mov %r14, %rsp
end_program

/* The only change of privilege after which QEMU goes straight on to the next block. */
program "a call gate"
	op mov $1f, %eax
	op mov %ax, gdt + CALL_GATE
	op shr $16, %eax
	op mov %ax, gdt + CALL_GATE + 6
	to_user
	op movw $CALL_GATE, DATA + 4
	far lcall *DATA
	out_of_line
	.set .Lring, 0
1:	op nop
	far lretq
	in_line
	.set .Lring, 3
	op nop
end_program

.irp ring, 0, 3

program "far CALL, JMP and RET", \ring
	op movw $(KERNEL_CS + \ring / 3 * (USER_CS - KERNEL_CS)), DATA + 4
	op movl $1f, DATA
	far lcall *DATA
	out_of_line
1:	far lretl
	in_line
	op movl $1f, DATA
	far ljmp *DATA
	not_reached
1:
end_program

program "INT n", \ring, VECTOR_SOFTWARE
	try
	far int $VECTOR_SOFTWARE
	caught
end_program

program "INT3", \ring, VECTOR_BP
	try
	far int3
	caught
end_program

program "branches in compatibility mode", \ring
	to_32_bits
	loops
	branch CALL, call 1f
	out_of_line
1:	branch RETURN, ret
	in_line
	far lcall $(KERNEL_CS32 + \ring / 3 * (USER_CS32 - KERNEL_CS32)), $1f
	out_of_line
1:	far lret
	in_line
	op mov $1f, %eax
	op dec %eax	/* a REX prefix in 64-bit mode */
	op inc %eax
	branch JUMP_INDIRECT, jmp *%eax
	not_reached
1:	to_64_bits
end_program

program "INTO without overflow", \ring
	to_32_bits
	op xor %eax, %eax
	op into
	op nop
	to_64_bits
end_program

program "INTO with overflow", \ring, VECTOR_OF
	try
	to_32_bits
	op mov $0x7f, %al
	op inc %al
	far into
	caught
end_program

.endr
