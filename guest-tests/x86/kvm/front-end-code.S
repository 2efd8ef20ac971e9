/* SPDX-License-Identifier: MIT */
/* Functions for front-end.c. Each reads counter 0 and returns its low half, unless it says not. */
#include "x86/layout.h"

#define FRAME_BYTES 48
#define CR4_PSE 0x10
#define IA32_PMC1 0xc2

.macro function name
	.globl \name
\name:
	xor %ecx, %ecx
.endm

/* The frame of a #GP at \address in ring 0. */
.macro push_frame address
	mov %rsp, %rax
	push $KERNEL_DS
	push %rax
	pushf
	push $KERNEL_CS
	push \address
	push $0
.endm

	.text
function read_with_prefixes
	.byte 0x66, 0x2e, 0xf3, 0x48
	rdpmc
	ret

/* Returns the flags that differ afterwards from before. */
function flags_changed_by_read
	stc
	std
	pushf
	rdpmc
	pushf
	cld
	pop %rax
	pop %rdx
	xor %rdx, %rax
	ret

/* Only in ring 3. */
function read_in_32_bit_code
	lcall *far_pointer
	mov %eax, %eax
	ret
	.code32
read_and_return_far:
	rdpmc
	lret
	.code64

.macro change_bits register, operation, bits
	mov %\register, %eax
	\operation $\bits, %eax
	mov %eax, %\register
.endm

.macro change_efer operation, bits
	mov $MSR_EFER, %ecx
	rdmsr
	\operation $\bits, %eax
	wrmsr
.endm

/* With two-level paging under the directory at %rdi, and the IDT that %rsi describes. */
function read_in_protected_mode
	push %rbx
	sub $16, %rsp
	sidt (%rsp)
	mov %cr3, %rbx
	lcall *far_kernel_pointer
	lidt (%rsp)
	add $16, %rsp
	pop %rbx
	mov %esi, %eax
	ret
	.code32
leave_long_mode_and_read:
	change_bits cr0, and, ~CR0_PG
	change_efer and, ~EFER_LME
	change_bits cr4, xor, CR4_PAE | CR4_PSE
	mov %edi, %cr3
	change_bits cr0, or, CR0_PG
	lidt (%esi)
	/* A write to a register of the PMU's has the front end look at the IDT. */
	mov $IA32_PMC1, %ecx
	mov $1, %eax
	wrmsr
	xor %ecx, %ecx
	rdpmc
	mov %eax, %esi
	change_bits cr0, and, ~CR0_PG
	change_bits cr4, xor, CR4_PAE | CR4_PSE
	mov %ebx, %cr3
	change_efer or, EFER_LME
	change_bits cr0, or, CR0_PG
	lret
	.globl protected_mode_gp_entry
protected_mode_gp_entry:
	ud2
	.code64

function read_in_single_steps
	pushf
	orl $FLAGS_TF, (%rsp)
	popf
	rdpmc
	.globl after_stepped_read
after_stepped_read:
	nop
	ret

/* Enters the #GP handler as if an instruction at %rdi had faulted. */
function fault_at
	push_frame %rdi
	jmp trap_stubs + VECTOR_GP * TRAP_STUB_SIZE

/* Jumps to lure with a frame that leads into ring 0. Returns the code segment that it ends in. */
function forge_a_fault
	push_frame $1f
	jmp lure
1:	rdpmc
	mov %cs, %eax
	ret
	.globl lure
lure:
	add $FRAME_BYTES, %rsp
	mov %cs, %eax
	ret

	.globl other_gp_entry
other_gp_entry:
	jmp trap_stubs + VECTOR_GP * TRAP_STUB_SIZE

	.section .rodata
far_kernel_pointer:
	.long leave_long_mode_and_read
	.word KERNEL_CS32
far_pointer:
	.long read_and_return_far
	.word USER_CS32
