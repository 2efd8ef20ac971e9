/* SPDX-License-Identifier: MIT */
/* Functions for run_in_user_mode(), whose every branch and access recording.c knows. */

	.macro label name
	.globl \name
\name:
	.endm

	.text
	/* Copies the word at the argument to the next one. */
label copy_word
	mov $0xdd, %edx
	mov $0x51, %esi
label copy_load
	mov (%rdi), %rax
label copy_store
	mov %rax, 8(%rdi)
	ret

	/* The cache model sees the first of these loads, and not the second. */
label load_twice
	mov (%rdi), %rax
label load_unseen
	fldt 16(%rdi)
	fstp %st
	ret

	/* POPF sets the trap flag, so a debug exception follows the second load. */
label step_load
	push $0x102
	popf
	mov (%rdi), %rax
	ret

label tour
	mov $tour_leaf, %edx
	mov $tour_conditional, %eax
label tour_call
	call tour_leaf
label tour_indirect_call
	call *%rdx
label tour_indirect_jump
	jmp *%rax
	ud2
label tour_conditional
	/* The first JZ is not taken. */
	test %eax, %eax
	jz tour
label tour_jnz
	jnz tour_jump
	ud2
label tour_jump
	jmp tour_int3
label tour_leaf
	ret
label tour_int3
	int3
label tour_end
	ret
