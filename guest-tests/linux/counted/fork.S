/* SPDX-License-Identifier: MIT */
/* Children that run side by side. Each starts after the SYSCALL, which only the parent retires. */
#include "program.h"

#define CHILDREN 16
#define SPINS 20000

_start:
	mov	$CHILDREN, %ebx
	retires	1, 0, 1

1:	system_call __NR_fork, CHILDREN
	test	%eax, %eax
	jz	child
	retires	2, 1, 2, (2 * CHILDREN)
	dec	%ebx
	jnz	1b
	retires	2, 1, 2, CHILDREN

	mov	$CHILDREN, %ebx
	mov	$-1, %edi
	xor	%esi, %esi
	xor	%edx, %edx
	xor	%r10d, %r10d
	retires	5, 0, 5

1:	system_call __NR_wait4, CHILDREN
	test	%eax, %eax
	js	fail
	dec	%ebx
	jnz	1b
	retires	4, 2, 4, CHILDREN

	exit

child:
	mov	$SPINS, %ecx
	push	%rcx				/* copy on write */
	retires	2, 0, 2, CHILDREN

1:	xor	%edx, %edx
	div	%ecx
	loop	1b
	retires	3, 1, (DIVIDE_CYCLES + 2), (CHILDREN * SPINS)

	exit	CHILDREN
