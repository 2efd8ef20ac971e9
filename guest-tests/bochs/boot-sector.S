/* SPDX-License-Identifier: MIT */
/* Starts a Linux that is in memory already, by the PVH protocol. */

/* intel_rig.py puts these there. */
#define ENTRY_POINT 0xf00000
#define START_INFO (ENTRY_POINT + 8)

#define CODE_SEGMENT 8
#define DATA_SEGMENT 16
#define CR0_PE 1

	.code16
	.globl _start
_start:	cli
	xor %ax, %ax
	mov %ax, %ds
	lgdt gdt_pointer
	mov $CR0_PE, %eax
	mov %eax, %cr0
	ljmp $CODE_SEGMENT, $1f

	.code32
1:	mov $DATA_SEGMENT, %eax
	mov %eax, %ds
	mov %eax, %es
	mov %eax, %ss
	mov $START_INFO, %ebx
	jmp *ENTRY_POINT

	.balign 8
gdt:	.quad 0, 0x00cf9a000000ffff, 0x00cf92000000ffff
gdt_pointer:
	.word gdt_pointer - gdt - 1
	.long gdt

	.org 510
	.word 0xaa55
