/* SPDX-License-Identifier: MIT */
/* memory-work.h says what each of these runs. */
#include "memory-work.h"

	.macro label name
	.globl \name
\name:
	.endm

	.macro function name
label \name
	mov %rdi, %rcx
	mov $COPIED_FROM, %esi
	mov $COPIED_TO, %edi
	.endm

	.text
function copy_bytes
label copy_bytes_rep
	rep movsb
label copy_bytes_end
	ret

function compare_bytes
	repe cmpsb
	ret

function compare_once
	cmpsb
	ret

function prefetch_five_ways
	prefetchnta (%rsi)
	prefetcht0 (%rsi)
	prefetcht1 (%rsi)
	prefetcht2 (%rsi)
	prefetchw (%rsi)
	nopl (%rsi)
	ret

function gather_eight
	vpxor %ymm1, %ymm1, %ymm1
	vpcmpeqd %ymm2, %ymm2, %ymm2
	vpgatherdd %ymm2, (%rsi, %ymm1), %ymm0
	vzeroupper
	ret
