# SPDX-License-Identifier: MIT
# The kernel that release 0.1.0 measured. It counts its own loop, and exits with 0.
	.long 0x1badb002, 0, -0x1badb002

	.globl _start
	.type _start, @function
_start:
	mov $0x186, %ecx		# IA32_PERFEVTSEL0
	mov $0x4300c0, %eax		# instructions, in both modes
	xor %edx, %edx
	wrmsr
	mov $100000000, %ebx
	.size _start, . - _start

	.type spin, @function
spin:
	dec %ebx
	jnz spin
	.size spin, . - spin

	mov $0xc1, %ecx			# IA32_PMC0
	rdmsr
	xor %eax, %eax
	out %eax, $0xf4
