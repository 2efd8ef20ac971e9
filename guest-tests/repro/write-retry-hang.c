// SPDX-License-Identifier: MIT
/* A driver repeats a write until it reads back, which a sign-extended one never does. */
#include "lab/x86/lab.h"

#define COUNT 0x80000000UL
#define TRIES_SHOWN 3
#define MAX_TRIES 1000 /* the real driver had no bound */

static void retry_until_equal(void)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);
	unsigned int tries = 0;
	uint64_t value;

	say("Write %#lx until it reads back, or give up after %u tries.", COUNT, MAX_TRIES);
	do {
		if (tries == TRIES_SHOWN)
			journal_mute(true);
		write_msr(counter.value_msr, COUNT);
		value = read_msr(counter.value_msr);
	} while (++tries < MAX_TRIES && value != COUNT);
	journal_mute(false);
	conclude(value != COUNT, tries == 1, "%#lx reads back as %#lx at try %u", COUNT, value,
		 tries);
}

static void write_what_can_read_back(void)
{
	struct counter counter = counter_of(0, INSTRUCTIONS);

	restore_count_in_two_parts(&counter, COUNT);
}

int main(void)
{
	return run_driver_case(retry_until_equal, write_what_can_read_back);
}
