/* SPDX-License-Identifier: MIT */
/* Programs whose memory accesses make an emulator restart or split an instruction. */
#include "program.inc"

#define APIC_VERSION 0x30
#define APIC_TASK_PRIORITY 0x80
#define CACHE_LINE 64
#define LONG_REP 70000 /* QEMU leaves a REP after 65,536 iterations, and enters it again */
#define BEFORE_HOLE 66000

.irp ring, 0, 3

program "MMIO", \ring, needs=NEEDS_NO_KVM_EMULATION
	op mov $APIC_BASE, %ebx
	op mov APIC_VERSION(%rbx), %eax
	costs COST_MULTIPLY, imul %eax, %eax
	op movl $0, APIC_TASK_PRIORITY(%rbx)
	op nop
	costs COST_MULTIPLY, imul APIC_VERSION(%rbx), %eax
	branch JUMP, jmp 1f
1:
end_program

program "self-modifying code", \ring
	op nop
	op incb 1f + 1
	costs COST_MULTIPLY, imul %eax, %eax
1:	op mov $0, %al
	branch JUMP, jmp 1f
1:
end_program

program "instructions that cross a page", \ring
	branch JUMP, jmp 1f
	.balign PAGE_SIZE
	.skip PAGE_SIZE - 4
1:	op nop
	op nop
	costs COST_MULTIPLY, imul $1000, %eax, %eax
	branch JUMP, jmp 1f
	.balign PAGE_SIZE
	.skip PAGE_SIZE - 3
1:	op nop
	branch CALL, call 1f
	out_of_line
1:	branch RETURN, ret
	in_line
end_program

program "atomics that cross a line or a page", \ring
	op nop
	costs COST_ATOMIC, lock incl DATA + CACHE_LINE - 2
	op nop
	costs COST_ATOMIC, lock xadd %rax, DATA + PAGE_SIZE - 4
	costs COST_ATOMIC, xchg %eax, DATA + PAGE_SIZE - 1
	op nop
end_program

program "short REPs", \ring
	op mov $DATA, %esi
	op mov $DATA + 0x100, %edi
	.irp count, 0, 1, 2, 9
	op mov $\count, %ecx
	repeats \count, 1, rep movsb
	.endr
	op mov $3, %ecx
	repeats 3, 1, rep lodsq
end_program

program "REPE and REPNE that end early", \ring
	op movq $0x01000000, DATA
	op movq $0, DATA + 8
	op mov $DATA, %esi
	op mov $DATA + 8, %edi
	op mov $8, %ecx
	repeats 4, 1, repe cmpsb
	op mov $DATA, %edi
	op mov $1, %al
	op mov $8, %ecx
	repeats 4, 1, repne scasb
	op mov $DATA, %edi
	op mov $8, %ecx
	repeats 1, 1, repe scasb
	op mov $DATA, %edi
	op mov $3, %ecx
	repeats 3, 1, repne scasb
end_program

program "a long REP", \ring
	op mov $DATA, %esi
	op mov $LONG_REP, %ecx
	repeats LONG_REP, 1, rep lodsb
end_program

/* The handler maps the page and returns to the instruction. */
.macro rep_across_hole name, count, before
program "\name", \ring, VECTOR_PF
	op mov $2f, %r15d
	op mov $HOLE - \before, %esi
	op mov $\count, %ecx
	.if \before
	visit 1f, 0, 1, \before
	.endif
1:	step 0, 0, rep lodsb
	land
	out_of_line
2:	op orb $PAGE_PRESENT, page_table + HOLE / PAGE_SIZE * 8
	op add $8, %rsp
	far iretq
	in_line
	.set .Lring, \ring
	finish_rep 1b, (\count-\before)
end_program
.endm
rep_across_hole "a REP that starts in an absent page", 3, 0
rep_across_hole "a REP that runs into an absent page", 9, 4
rep_across_hole "a long REP across an absent page", LONG_REP, BEFORE_HOLE
.purgem rep_across_hole

.endr
