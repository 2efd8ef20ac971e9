/* SPDX-License-Identifier: MIT */
/* Signal handling for the counted programs. */
/* clang-format off */
#include <asm/signal.h>

/* Where a handler finds the interrupted registers, from %rdx. */
#define UCONTEXT_RIP 168
#define UCONTEXT_FLAGS 176

/* Has the code at `handler` handle a signal, and accounts for the asking. */
.macro catch signal:req
	mov	$\signal, %edi
	mov	$action, %esi
	xor	%edx, %edx
	mov	$8, %r10d
	retires	4, 0, 4
	system_call __NR_rt_sigaction
	expect_equal $0, %eax
.endm

/* Ends `handler`, and accounts for the way back to the interrupted code. */
.macro return_from_handler times:req
	ret
	retires	1, 1, 1, (\times)
restorer:
	system_call __NR_rt_sigreturn, (\times)
.endm

	.data
action:
	.quad	handler, SA_SIGINFO | SA_RESTORER, restorer, 0
	.text
