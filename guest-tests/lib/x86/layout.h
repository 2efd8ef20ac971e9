/* SPDX-License-Identifier: MIT */
/* Numbers that C and assembly share. */
#ifndef LIB_X86_LAYOUT_H
#define LIB_X86_LAYOUT_H

#define PAGE_SIZE 0x1000
#define PAGE_PRESENT 0x1
#define PAGE_FOR_ALL 0x7 /* present, writable, user */
#define PAGE_LARGE 0x80

/* Memory is mapped one to one, and ring 3 may use all of it. */
#define MAPPED_SIZE 0x1000000
#define SCRATCH 0x800000 /* from here to MAPPED_SIZE is the tests' */
#define SECOND_CPU_START 0x8000
#define APIC_BASE 0xfee00000

#define MAX_CPUS 2
#define STACK_SIZE 0x4000

/* SYSCALL, SYSRET and SYSEXIT dictate this order. */
#define KERNEL_CS 0x08
#define KERNEL_DS 0x10
#define USER_CS32 0x1b
#define USER_DS 0x23
#define USER_CS 0x2b
#define SYSEXIT_DS 0x33
#define KERNEL_CS32 0x38
#define CALL_GATE 0x40
#define FIRST_TSS 0x50

#define VECTOR_DE 0
#define VECTOR_DB 1
#define VECTOR_NMI 2
#define VECTOR_BP 3
#define VECTOR_OF 4
#define VECTOR_UD 6
#define VECTOR_GP 13
#define VECTOR_PF 14
#define VECTOR_WAKE 0xf0
#define VECTOR_COUNT 256
#define NO_FAULT (-1)
#define TRAP_STUB_SIZE 16

#define FLAGS_TF 0x100
#define CR0_PE 0x1
#define CR0_MP 0x2
#define CR0_NE 0x20
#define CR0_PG 0x80000000
#define CR4_PAE 0x20
#define CR4_PCE 0x100
#define CR4_OSFXSR 0x200
#define CR4_OSXSAVE 0x40000

#define MSR_APIC_BASE 0x1b
#define MSR_SYSENTER_CS 0x174
#define MSR_SYSENTER_ESP 0x175
#define MSR_SYSENTER_EIP 0x176
#define MSR_EFER 0xc0000080
#define MSR_STAR 0xc0000081
#define MSR_LSTAR 0xc0000082
#define EFER_SCE 0x1
#define EFER_LME 0x100
#define EFER_SVME 0x1000

#endif
