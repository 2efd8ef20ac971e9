/* SPDX-License-Identifier: MIT */
/* The ways into and out of ring 0. */
#include "layout.h"

#define VECTORS_WITH_ERROR_CODE 0x60227d00

	.text
	.balign TRAP_STUB_SIZE
	.globl trap_stubs
trap_stubs:
	.set .Lvector, 0
	.rept VECTOR_COUNT
	.if .Lvector >= 32
	push $0
	.elseif !((VECTORS_WITH_ERROR_CODE >> .Lvector) & 1)
	push $0
	.endif
	push $.Lvector
	jmp trap_common
	.balign TRAP_STUB_SIZE
	.set .Lvector, .Lvector + 1
	.endr

/* Completes a struct trap_frame. */
trap_common:
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push %\register
	.endr
	cld
	mov %rsp, %rdi
	call handle_trap
	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
	pop %\register
	.endr
	add $16, %rsp
	iretq

	.globl continue_at_r15
continue_at_r15:
	jmp *%r15

/* Ring 3 carries on with the caller's stack and flags. */
	.globl run_in_user_mode
run_in_user_mode:
	push %r15
	mov %rdi, %rax
	mov %rsi, %rdi
	mov $2f, %r15d
	mov $1f, %ecx
	pushf
	pop %r11
	sysretq
1:	call *%rax
	syscall
2:	pop %r15
	ret
