/* SPDX-License-Identifier: MIT */
/* Macros for assembly files. */
#include "powerpc/layout.h"

	.abiversion 2

.macro global name
	.globl \name
\name:
.endm

/* Everything lies in the first 2 GiB. */
.macro load_address register, address
	lis \register, (\address)@h
	ori \register, \register, (\address)@l
.endm
