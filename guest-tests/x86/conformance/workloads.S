/* SPDX-License-Identifier: MIT */
/* workloads.h says what each of these runs. */
#include "program.h"

	.text
	.globl count_down, count_down_dec, count_down_jnz
count_down:
	mov %rdi, %rcx
count_down_dec:
	dec %rcx
count_down_jnz:
	jnz count_down_dec
	ret

	.globl fill_bytes, fill_bytes_rep
fill_bytes:
	mov %rdi, %rcx
	mov $DATA, %edi
fill_bytes_rep:
	rep stosb
	ret

	.globl branch_every_way
branch_every_way:
	mov $2f, %eax
	mov $3f, %edx
1:	call 3f
	call *%rdx
	jmp *%rax
2:	dec %rdi
	js 3f
	jmp 4f
3:	ret
4:	jnz 1b
	ret

	.globl add_across_boundaries
add_across_boundaries:
	lock incl sum_across_line
	lock incl sum_across_page
	dec %rdi
	jnz add_across_boundaries
	ret

	.bss
	.globl sum_across_line, sum_across_page
	.balign PAGE_SIZE
	.skip 62
sum_across_line:
	.skip PAGE_SIZE - 64
sum_across_page:
	.skip 4
