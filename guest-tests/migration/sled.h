/* SPDX-License-Identifier: MIT */
/*
 * Pauses the machine at a known instruction. Under "-device pvpanic -action panic=pause" one OUT
 * does that, so no waiting loop disturbs the counts. For C and assembly.
 */
#ifndef MIGRATION_SLED_H
#define MIGRATION_SLED_H

#define PVPANIC_PORT 0x505
#define PVPANIC_PANICKED 1

/* The sled's instructions take one byte each, and the PAUSE_STEP-th is the OUT. */
#define SLED_STEPS 100
#define PAUSE_STEP 40

/* What is counted before the sled: the WRMSR that starts the counter, and two MOVs. */
#define SLED_LEAD 3
/* After the sled, two XORs are counted too. */
#define SLED_INSTRUCTIONS (SLED_LEAD + SLED_STEPS + 2)

#ifndef __ASSEMBLER__
#include "x86/cpu.h"

/* Writes the value to the control register, runs the sled, and writes 0 there. */
void run_sled(uint32_t control_msr, uint64_t value);
extern const char sled[];

/* Call it before each pause, while nothing is being counted. */
static inline void announce_pause(void)
{
	printf("# pausing\n");
}

static inline void pause_machine(void)
{
	asm volatile("outb %b0, %w1" : : "a"(PVPANIC_PANICKED), "d"(PVPANIC_PORT) : "memory");
}
#endif

#endif
