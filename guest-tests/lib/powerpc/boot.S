/* SPDX-License-Identifier: MIT */
/* The firmware starts a kernel in 32-bit, big-endian real mode. */
#include "powerpc/asm.inc"

#define LITTLE_ENDIAN_ENTRY 0x20

.macro big_endian word
	.byte (\word) >> 24, (\word) >> 16 & 0xff, (\word) >> 8 & 0xff, (\word) & 0xff
.endm

	.section .boot, "ax"
global boot_entry
	big_endian 0x7d6000a6				/* mfmsr r11 */
	big_endian (0x616b0000 | MSR_LE)		/* ori r11, r11, ... */
	big_endian 0x7d7b03a6				/* mtsrr1 r11 */
	big_endian (0x3d600000 | KERNEL_BASE >> 16)	/* lis r11, ... */
	big_endian (0x616b0000 | LITTLE_ENDIAN_ENTRY)	/* ori r11, r11, ... */
	big_endian 0x7d7a03a6				/* mtsrr0 r11 */
	big_endian 0x4c000024				/* rfid */

	.org LITTLE_ENDIAN_ENTRY
	mfmsr %r11
	li %r12, 1
	rldimi %r11, %r12, 63, 0			/* 64-bit mode */
	mtmsrd %r11
	load_address %r1, (stack + STACK_SIZE - 32)
	load_address %r2, .TOC.
	bl first_cpu_main
	nop

	.bss
	.balign 16
stack:	.skip STACK_SIZE
