/* SPDX-License-Identifier: MIT */
/* Four threads, each of which moves to the next of four CPUs in every round. */
#include "program.h"

#define THREADS 4
#define CPUS 4
#define ROUNDS 20
#define SPINS 20000
#define TURNS (THREADS * ROUNDS)
/* CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND and CLONE_THREAD */
#define THREAD_FLAGS 0x10f00

/* In its first round a thread may be on the right CPU already. */
least_migrations = THREADS * (ROUNDS - 1)

_start:
	mov	$THREADS - 1, %ebp		/* the thread's number; the first ends up with 0 */
	mov	$THREAD_FLAGS, %edi
	xor	%esi, %esi			/* no thread uses a stack */
	retires	3, 0, 3

1:	system_call __NR_clone, (THREADS - 1)
	test	%eax, %eax
	jz	thread
	retires	2, 1, 2, (2 * (THREADS - 1))
	dec	%ebp
	jnz	1b
	retires	2, 1, 2, (THREADS - 1)

thread:
	mov	$ROUNDS, %ebx
	retires	1, 0, 1, THREADS

round:
	lea	(%rbp, %rbx), %eax
	and	$CPUS - 1, %eax
	xor	%edi, %edi
	mov	$8, %esi
	lea	cpu_masks(, %rax, 8), %rdx
	retires	5, 0, 5, TURNS
	system_call __NR_sched_setaffinity, TURNS
	expect_equal $0, %eax, TURNS

	lock incl turns_taken
	mov	$SPINS, %ecx
	retires	2, 0, (LOCK_CYCLES + 1), TURNS
1:	loop	1b
	retires	1, 1, 1, (TURNS * SPINS)

	dec	%ebx
	jnz	round
	retires	2, 1, 2, TURNS

	exit	THREADS

	.data
cpu_masks:
	.quad	1 << 0, 1 << 1, 1 << 2, 1 << 3
turns_taken:
	.long	0
