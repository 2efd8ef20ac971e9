/* SPDX-License-Identifier: MIT */
/* sled.h says what this runs. */
#include "sled.h"

	.text
	.globl run_sled, sled
run_sled:
	mov %edi, %ecx
	mov %esi, %eax
	mov %rsi, %rdx
	shr $32, %rdx
	wrmsr
	mov $PVPANIC_PANICKED, %eax
	mov $PVPANIC_PORT, %edx
sled:
	.rept PAUSE_STEP - 1
	nop
	.endr
	out %al, %dx
	.rept SLED_STEPS - PAUSE_STEP
	nop
	.endr
	xor %eax, %eax
	xor %edx, %edx
	wrmsr
	ret
