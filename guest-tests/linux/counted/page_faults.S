/* SPDX-License-Identifier: MIT */
/* Page faults in mid-block, in branches and in instruction fetches. */
#include <asm-generic/mman-common.h>
#include "program.h"

#define ROUNDS 100
#define FRESH_PAGES 4

least_page_faults = 7 * ROUNDS

/* Drops pages from the page table, so that their next use faults. */
.macro unmap start:req, pages:req
	mov	$\start, %edi
	mov	$(\pages * PAGE), %esi
	mov	$MADV_DONTNEED, %edx
	retires	3, 0, 3, ROUNDS
	system_call __NR_madvise, ROUNDS
	expect_equal $0, %eax, ROUNDS
.endm

_start:
	mov	$ROUNDS, %ebx
	retires	1, 0, 1

round:
	unmap	fresh, FRESH_PAGES
	unmap	jump_target, 1
	unmap	second_code_page, 1

	inc	%eax
	mov	%eax, fresh			/* fault 1: a write */
	imul	%ebx, %eax
	add	fresh + PAGE, %eax		/* fault 2: a read, which maps the zero page */
	lock incl fresh + PAGE			/* fault 3: copy on write */
	mov	%rax, fresh + 2 * PAGE - 4	/* fault 4: in the second half of the operand */
	mov	$fresh + 4 * PAGE, %esp
	call	leaf				/* fault 5: pushing the return address */
	inc	%eax
	jmp	*jump_target			/* fault 6: reading the target */
	retires	10, 2, (8 + MULTIPLY_CYCLES + LOCK_CYCLES), ROUNDS

leaf:
	ret
	retires	1, 1, 1, ROUNDS

	.balign	PAGE
	.skip	PAGE - 4
end_of_first_code_page:
	nop
	nop
	mov	$0x12345678, %eax		/* fault 7: fetching its last three bytes */
second_code_page = . - 3
	dec	%ebx
	jnz	round
	retires	5, 1, 5, ROUNDS

	exit

	.section .rodata
	.balign	PAGE
jump_target:
	.quad	end_of_first_code_page

	.bss
	.balign	PAGE
fresh:
	.skip	FRESH_PAGES * PAGE
