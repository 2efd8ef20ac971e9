/* SPDX-License-Identifier: MIT */
/* Reads a counter a known number of instructions after a PMI, then takes the usual way. */
#include "program.h"

.macro pmi_entry name, vector
	.globl \name
\name:
	push %rax
	push %rcx
	push %rdx
	mov pmi_rdpmc_index, %ecx
	rdpmc
	mov %eax, pmi_entry_value
	mov %edx, pmi_entry_value + 4
	pop %rdx
	pop %rcx
	pop %rax
	jmp trap_stubs + \vector * TRAP_STUB_SIZE
.endm

	.text
	pmi_entry pmi_nmi_entry, VECTOR_NMI
	pmi_entry pmi_vector_entry, VECTOR_PMI
