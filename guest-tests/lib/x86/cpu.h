/* SPDX-License-Identifier: MIT */
/* Single instructions, paging and the second CPU. */
#ifndef LIB_X86_CPU_H
#define LIB_X86_CPU_H

#include "kernel.h"
#include "x86/layout.h"

struct cpuid {
	uint32_t eax, ebx, ecx, edx;
};

/* Leaves beyond the last read as 0. */
struct cpuid cpuid(uint32_t leaf);

static inline uint64_t rdmsr(uint32_t msr)
{
	uint32_t low, high;

	asm volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(msr) : "memory");
	return (uint64_t)high << 32 | low;
}

static inline void wrmsr(uint32_t msr, uint64_t value)
{
	asm volatile("wrmsr" : : "c"(msr), "a"((uint32_t)value), "d"(value >> 32) : "memory");
}

static inline uint64_t rdpmc(uint32_t index)
{
	uint32_t low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index) : "memory");
	return (uint64_t)high << 32 | low;
}

static inline uint64_t rdtsc(void)
{
	uint32_t low, high;

	asm volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

static inline uint8_t inb(uint16_t port)
{
	uint8_t value;

	asm volatile("inb %1, %0" : "=a"(value) : "Nd"(port));
	return value;
}

static inline void outb(uint16_t port, uint8_t value)
{
	asm volatile("outb %0, %1" : : "a"(value), "Nd"(port));
}

static inline void set_cr4_bits(uint64_t bits, bool on)
{
	uint64_t cr4;

	asm volatile("mov %%cr4, %0" : "=r"(cr4));
	asm volatile("mov %0, %%cr4" : : "r"(on ? cr4 | bits : cr4 & ~bits) : "memory");
}

static inline void enable_interrupts(void)
{
	asm volatile("sti; nop" : : : "memory");
}

static inline void disable_interrupts(void)
{
	asm volatile("cli" : : : "memory");
}

/* Call it with interrupts off, and none can slip in before the HLT. */
static inline void halt_until_interrupt(void)
{
	asm volatile("sti; hlt; cli" : : : "memory");
}

static inline void cpu_relax(void)
{
	asm volatile("pause" : : : "memory");
}

/* One entry for each page below MAPPED_SIZE. */
extern uint64_t page_table[];

/* Flushes only the calling CPU's TLB. */
static inline void set_page_present(uintptr_t address, bool present)
{
	uint64_t *entry = &page_table[address / PAGE_SIZE];

	*entry = present ? *entry | PAGE_PRESENT : *entry & ~(uint64_t)PAGE_PRESENT;
	asm volatile("invlpg (%0)" : : "r"(address) : "memory");
}

/* Calls function(argument) in ring 3, where an indirect CALL and a SYSCALL run besides. */
uint64_t run_in_user_mode(uint64_t (*function)(uint64_t), uint64_t argument);

/* Sends the second CPU an INIT and starts it. It then halts whenever it has no job. */
void second_cpu_boot(void);
void second_cpu_begin(void (*job)(void));
void second_cpu_wait(void);
void second_cpu_run(void (*job)(void));

_Noreturn void system_reset(void);

/* For boot.S. */
struct multiboot_info;
_Noreturn void first_cpu_main(const struct multiboot_info *info);
_Noreturn void second_cpu_main(void);

#endif
