/* SPDX-License-Identifier: MIT */
/* Single instructions, the hypervisor and problem state. */
#ifndef LIB_POWERPC_CPU_H
#define LIB_POWERPC_CPU_H

#include "kernel.h"
#include "powerpc/layout.h"

static inline uint64_t mfmsr(void)
{
	uint64_t msr;

	asm volatile("mfmsr %0" : "=r"(msr));
	return msr;
}

static inline void mtmsr(uint64_t msr)
{
	asm volatile("mtmsrd %0" : : "r"(msr) : "memory");
}

static inline void interrupts_on(void)
{
	asm volatile("mtmsrd %0, 1" : : "r"(MSR_EE) : "memory");
}

static inline void interrupts_off(void)
{
	asm volatile("mtmsrd %0, 1" : : "r"(0) : "memory");
}

/* Calls, not single instructions: the number need not be a constant. */
uint64_t mfspr(unsigned int spr);
void mtspr(unsigned int spr, uint64_t value);

/* Returns the hypervisor's status, which is 0 for success. */
int64_t hypercall(uint64_t number, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

/* Returns what the function does. Besides it, a bctrl and an sc retire in problem state. */
uint64_t run_in_problem_state(uint64_t (*function)(uint64_t), uint64_t argument);

/* Maps the kernel and the vectors one to one, for both states. MSR[IR] and MSR[DR] stay off. */
void mmu_init(void);

_Noreturn void system_reset(void);
_Noreturn void system_panic(const char *message);

/* For boot.S. */
_Noreturn void first_cpu_main(void);

#endif
