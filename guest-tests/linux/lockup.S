/* SPDX-License-Identifier: MIT */
/* The start-up code of a kernel module that never gives its CPU back. FILLER is pause or nop. */

	.text
	.globl	init_module
init_module:
	endbr64
	cli
spin_with_interrupts_off:
	.rept	16
	FILLER
	.endr
	jmp	spin_with_interrupts_off

	.section .note.GNU-stack, "", @progbits
