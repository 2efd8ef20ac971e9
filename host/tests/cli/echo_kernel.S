/* SPDX-License-Identifier: MIT */
/*
 * A multiboot kernel for test_cli.py. It prints its command line, then obeys one byte from the
 * serial port: 'r' resets, 'p' powers off, and any other is written to the exit port.
 */
#define MAGIC 0x1badb002
#define INFO_COMMAND_LINE 16
#define SERIAL_DATA 0x3f8
#define SERIAL_STATUS 0x3fd
#define DATA_READY 0x01
#define MAY_SEND 0x20

.macro await_serial bit
	mov $SERIAL_STATUS, %dx
1:	in %dx, %al
	test $\bit, %al
	jz 1b
	mov $SERIAL_DATA, %dx
.endm

	.long MAGIC, 0, -MAGIC

	.globl _start
_start:
	mov INFO_COMMAND_LINE(%ebx), %esi
print:
	await_serial MAY_SEND
	lodsb
	test %al, %al
	jz obey
	out %al, %dx
	jmp print

obey:
	await_serial DATA_READY
	in %dx, %al
	cmp $'r', %al
	je reset
	cmp $'p', %al
	je power_off
	movzbl %al, %eax
	out %eax, $0xf4
	jmp halt
reset:
	mov $0xfe, %al
	out %al, $0x64
	jmp halt
power_off:
	mov $0x604, %dx
	mov $0x2000, %ax
	out %ax, %dx
halt:
	hlt
	jmp halt

	.section .note.GNU-stack, "", @progbits
