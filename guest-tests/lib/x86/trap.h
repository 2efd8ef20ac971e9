/* SPDX-License-Identifier: MIT */
/* Exceptions and interrupts. One that nobody expects ends the kernel. */
#ifndef LIB_X86_TRAP_H
#define LIB_X86_TRAP_H

#include "x86/cpu.h"

struct trap_frame {
	uint64_t r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax;
	uint64_t vector, error_code;
	uint64_t rip, cs, rflags, rsp, ss;
};

/* All CPUs share the handlers and the gates. */
void set_trap_handler(unsigned int vector, void (*handler)(struct trap_frame *));

/* Points a gate at assembly code, for a handler whose every instruction is accounted for. */
void set_gate(unsigned int vector, const void *entry, unsigned int least_privileged_ring);
void restore_gate(unsigned int vector);

/* Where the gates point otherwise. */
extern const char trap_stubs[VECTOR_COUNT][TRAP_STUB_SIZE];

/* Where SYSCALL and SYSENTER land: one `jmp *%r15`. */
extern const char continue_at_r15[];

/* These return the vector of the fault, or NO_FAULT. They work in ring 3 too. */
int try_rdmsr(uint32_t msr, uint64_t *value);
int try_wrmsr(uint32_t msr, uint64_t value);
int try_rdpmc(uint32_t index, uint64_t *value);

/* Gives the calling CPU its descriptor tables, trap stacks and system call entries. */
void traps_init(unsigned int cpu);

/* For entry.S. */
void handle_trap(struct trap_frame *frame);

#endif
