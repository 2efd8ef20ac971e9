// SPDX-License-Identifier: MIT
/* Thread A counts its loads. Does its sibling B, which runs nothing that it counts, stay at 0? */
#include "lab/x86/lab.h"

#define LOADS 1000
#define ALL_LOADS 0x81d0
#define FAR_BRANCHES 0x40c4

static unsigned int slot_of_b;
static uint64_t count_of_b;

/* B stays in ring 0, so this never happens. */
static void b_starts(void)
{
	write_msr(IA32_PMC(slot_of_b), 0);
	write_msr(IA32_PERFEVTSEL(slot_of_b), FAR_BRANCHES | SELECT_USR | SELECT_ENABLE);
}

static void b_stops(void)
{
	write_msr(IA32_PERFEVTSEL(slot_of_b), 0);
	count_of_b = read_msr(IA32_PMC(slot_of_b));
}

/* The function's RET is the last of the loads. */
static uint64_t load(uint64_t count)
{
	static const uint64_t word;

	count--;
	asm volatile("1: cmp %1, %0; loop 1b" : "+c"(count) : "m"(word) : "cc");
	return count;
}

static uint64_t count_loads_beside(unsigned int slot)
{
	uint64_t count_of_a;

	slot_of_b = slot;
	say("B counts an event that never happens, on its counter %u.", slot);
	second_cpu_run(b_starts);
	say("A counts %u loads on its counter 0.", LOADS);
	write_msr(IA32_PMC(0), 0);
	write_msr(IA32_PERFEVTSEL(0), ALL_LOADS | SELECT_USR | SELECT_ENABLE);
	run_in_user_mode(load, LOADS);
	write_msr(IA32_PERFEVTSEL(0), 0);
	count_of_a = read_msr(IA32_PMC(0));
	say("B reads its counter.");
	second_cpu_run(b_stops);
	return count_of_a;
}

static void observe(void)
{
	uint64_t count_of_a, same_slot;

	second_cpu_boot();
	count_of_a = count_loads_beside(0);
	same_slot = count_of_b;
	count_loads_beside(1);
	conclude(same_slot && count_of_a + same_slot == LOADS && !count_of_b,
		 count_of_a == LOADS && !same_slot && !count_of_b,
		 "A counts %lu of %u loads; B counts %lu in the same slot, and %lu in another",
		 count_of_a, LOADS, same_slot, count_of_b);
}

int main(void)
{
	return run_quirk_case(observe);
}
