// SPDX-License-Identifier: MIT
/* A driver restores a count that has bit 31 set, through a register that sign-extends. */
#include "lab/x86/lab.h"

#define COUNT 0x80000000UL

static void load_whole_count(void)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	uint64_t value;

	say("Load a count of %#lx into a stopped counter of %u bits.", COUNT, model->width);
	write_msr(counter.value_msr, COUNT);
	value = read_msr(counter.value_msr);
	conclude(value == (counter_mask() & ~LOW_BITS(31)), value == COUNT,
		 "%#lx reads back as %#lx", COUNT, value);
}

static void load_31_bits(void)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	restore_count_in_two_parts(&counter, COUNT);
}

int main(void)
{
	return run_driver_case(load_whole_count, load_31_bits);
}
