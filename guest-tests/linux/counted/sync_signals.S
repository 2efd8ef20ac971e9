/* SPDX-License-Identifier: MIT */
/* Signals from faults, whose instructions do not retire, and from traps, whose instructions do. */
#include <asm/processor-flags.h>
#include "program.h"
#include "handler.h"

#define ROUNDS 100
#define SIGNALS (6 * ROUNDS)

_start:
	catch	SIGILL
	catch	SIGFPE
	catch	SIGSEGV
	catch	SIGTRAP
	mov	$ROUNDS, %ebx
	xor	%ebp, %ebp
	retires	2, 0, 2

	/* The handler resumes at %r12. */
round:
	mov	$1f, %r12d
	ud2					/* #UD */
	jmp	fail
	retires	1, 0, 1, ROUNDS

1:	mov	$1f, %r12d
	div	%ebp				/* #DE */
	jmp	fail
	retires	1, 0, 1, ROUNDS

1:	mov	$1f, %r12d
	call	*(%rbp)				/* #PF, in a branch */
	jmp	fail
	retires	1, 0, 1, ROUNDS

1:	mov	$1f, %r12d
	int	$0x21				/* #GP: the gate is not for user mode */
	jmp	fail
	retires	1, 0, 1, ROUNDS

1:	mov	$1f, %r12d
	int3					/* #BP, a trap */
	jmp	fail
	retires	2, 1, (1 + FAR_CYCLES), ROUNDS

1:	mov	$1f, %r12d
	pushf
	orl	$X86_EFLAGS_TF, (%rsp)
	popf
	nop					/* #DB, a trap */
	jmp	fail
	retires	5, 0, 5, ROUNDS

1:	dec	%ebx
	jnz	round
	retires	2, 1, 2, ROUNDS

	mov	handled, %eax
	retires	1, 0, 1
	expect_equal $SIGNALS, %eax
	exit

handler:
	incl	handled
	mov	%r12, UCONTEXT_RIP(%rdx)
	andl	$~X86_EFLAGS_TF, UCONTEXT_FLAGS(%rdx)
	retires	3, 0, 3, SIGNALS
	return_from_handler SIGNALS

	.bss
handled:
	.skip	4
