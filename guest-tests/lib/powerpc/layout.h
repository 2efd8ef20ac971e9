/* SPDX-License-Identifier: MIT */
/* The memory map, the interrupt vectors and the processor's registers. For C and assembly. */
#ifndef LIB_POWERPC_LAYOUT_H
#define LIB_POWERPC_LAYOUT_H

#define PAGE_SIZE 0x1000
#define KERNEL_BASE 0x400000 /* where pseries puts a kernel; kernel.ld agrees */
#define HOLE 0x7ff000 /* a page that is never mapped */
#define NO_SEGMENT 0x10000000
#define STACK_SIZE 0x8000

#define VECTOR_DATA_STORAGE 0x300
#define VECTOR_DATA_SEGMENT 0x380
#define VECTOR_INSTRUCTION_STORAGE 0x400
#define VECTOR_ALIGNMENT 0x600
#define VECTOR_PROGRAM 0x700
#define VECTOR_DECREMENTER 0x900
#define VECTOR_SYSTEM_CALL 0xc00
#define VECTOR_TRACE 0xd00
#define VECTOR_PERFORMANCE_MONITOR 0xf00
#define VECTOR_VECTOR_UNAVAILABLE 0xf20
#define VECTOR_FACILITY_UNAVAILABLE 0xf60
#define VECTOR_SPACING 0x20
#define VECTOR_COUNT 128
#define VECTOR_SCV 0x17000 /* of `scv 0`; it has no handler in C */
#define NO_FAULT 0

#define MSR_LE 0x1
#define MSR_PMM 0x4
#define MSR_DR 0x10
#define MSR_IR 0x20
#define MSR_SE 0x400
#define MSR_FP 0x2000
#define MSR_PR 0x4000
#define MSR_EE 0x8000
#define MSR_VSX 0x800000
#define MSR_USER (MSR_PR | MSR_EE | MSR_IR | MSR_DR) /* the first implies the others */
#define SRR1_PRIVILEGED 0x40000

#define SPR_DEC 22
#define SPR_FSCR 153
#define SPR_TAR 815
#define SPR_COUNT 1024

#define FSCR_EBB 0x80
#define FSCR_TAR 0x100
#define FSCR_SCV 0x1000
#define FSCR_CAUSE_SHIFT 56

#define H_ENTER 0x8
#define H_PUT_TERM_CHAR 0x58
#define H_CEDE 0xe0
#define H_SET_MODE 0x31c

#define TRAP_STUB_SIZE 16

#endif
