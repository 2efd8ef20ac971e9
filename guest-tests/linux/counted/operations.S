/* SPDX-License-Identifier: MIT */
/* Loads, stores and floating-point arithmetic of each width, in stretches with a fault. */
#include "program.h"

#define ROUNDS 1000
#define COPIED 7

/* Each round has a different number of each. A fused multiply-add or a dot product counts twice. */
total_scalar_double = 1 * ROUNDS
total_scalar_single = 2 * ROUNDS
total_128_double = 3 * ROUNDS
total_128_single = 4 * ROUNDS
total_256_double = 5 * ROUNDS
total_256_single = 6 * ROUNDS
total_flops = (1 + 2 + 3 * 2 + 4 * 4 + 5 * 4 + 6 * 8) * ROUNDS
total_loads = 6 * ROUNDS
total_stores = 6 * ROUNDS
total_load_uops = (5 + COPIED) * ROUNDS
total_store_uops = (5 + COPIED) * ROUNDS
least_page_faults = 100

_start:
	mov	$ROUNDS, %ebx
	mov	$pages, %ebp

1:	addsd	(%rbp), %xmm0			/* a load */
	vfmadd231ss %xmm1, %xmm2, %xmm3
	dppd	$0x31, %xmm1, %xmm2
	vsqrtpd	%xmm1, %xmm2
	.rept 4
	mulps	%xmm1, %xmm2
	.endr
	.rept 5
	vhaddpd	%ymm1, %ymm2, %ymm3
	.endr
	.rept 3
	vfnmsub132ps %ymm1, %ymm2, %ymm3
	.endr
	/* None of these is arithmetic. */
	xorps	%xmm1, %xmm2
	cvtsi2sd %eax, %xmm4
	vmovaps	%ymm1, (%rbp)			/* a store */

	incl	64(%rbp)			/* a load and a store */
	call	leaf				/* a store, and a load to return */
	push	%rax				/* a store */
	popq	72(%rbp)			/* a load and a store */
	mov	%ebp, %esi
	lea	128(%rbp), %edi
	mov	$COPIED, %ecx
	rep movsb				/* a load and a store, of many micro-operations */
	rep movsb				/* neither, with a count of 0 */
	prefetcht0 (%rbp)			/* a load */

	add	$512, %ebp
	dec	%ebx
	jnz	1b

	exit

leaf:
	ret

	.bss
	.balign	PAGE
pages:
	.skip	512 * ROUNDS
