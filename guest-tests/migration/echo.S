/* SPDX-License-Identifier: MIT */
/*
 * Stays busy in user mode for as long as the host likes, and yet has a calculated count. Each round
 * echoes a byte if there is one, and adds a byte to file 3. It takes the same instructions either
 * way. The round that reads a full stop is the last. The totals are those of a run of one round.
 */
#include "program.h"

#define SPINS 500000
#define TALLY_FILE 3

_start:
	mov	$byte, %esi
	retires	1, 0, 1

instructions_before = total_instructions
branches_before = total_branches
cycles_before = total_cycles

round:
	mov	$SPINS, %ebx
	retires	1, 0, 1
spin:	dec	%ebx
	jnz	spin
spin_end:
	retires	2, 1, 2, SPINS

	xor	%edi, %edi
	mov	$1, %edx
	retires	2, 0, 2
	system_call __NR_read

	mov	$1, %edi
	mov	%eax, %edx
	retires	2, 0, 2
	system_call __NR_write

	mov	$TALLY_FILE, %edi
	mov	$1, %edx
	retires	2, 0, 2
	system_call __NR_write

	cmpb	$'.', byte
	jne	round
	retires	2, 1, 2

round_instructions = total_instructions - instructions_before
round_branches = total_branches - branches_before
round_cycles = total_cycles - cycles_before

	exit

	.bss
byte:
	.skip	1
