/* SPDX-License-Identifier: MIT */
/* A REP string instruction counts once, however many iterations and page faults it takes. */
#include "program.h"

/* Several times 65,536, and too little for a huge page. */
#define BYTES 300000
#define MARK_AT 200000

least_page_faults = 3 * (BYTES / PAGE)

_start:
	mov	$first, %edi
	mov	$BYTES, %ecx
	mov	$1, %eax
	rep stosb				/* writes unmapped pages */
	retires	4, 0, (3 + REP_CYCLES + BYTES)

	mov	$second, %esi
	mov	$third, %edi
	mov	$BYTES / 4, %ecx
	rep movsl				/* reads and writes unmapped pages */
	retires	4, 0, (3 + REP_CYCLES + BYTES / 4)

	rep movsb				/* no iteration at all */
	retires	1, 0, REP_CYCLES

	movb	$1, third + MARK_AT
	mov	$second, %esi
	mov	$third, %edi
	mov	$BYTES, %ecx
	repe cmpsb				/* stops at the mark */
	retires	5, 0, (4 + REP_CYCLES + MARK_AT + 1)
	expect_equal $(BYTES - MARK_AT - 1), %ecx

	exit

	.bss
	.balign	PAGE
first:
	.skip	BYTES
second:
	.skip	BYTES
third:
	.skip	BYTES
