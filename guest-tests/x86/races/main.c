// SPDX-License-Identifier: MIT
/* Each test lasts for ticks=NUMBER of the TSC. */
#include "races.h"
#include "x86/cpu.h"

static uint64_t end;

static void start_clock(void)
{
	end = rdtsc() + option_number("ticks", 1000000000);
}

bool time_is_up(void)
{
	return rdtsc() > end;
}

void dawdle(void)
{
	for (volatile uint32_t delay = random32() % 512; delay; delay--)
		;
}

int main(void)
{
	random_seed(1);
	second_cpu_boot();
	return run_tests(start_clock);
}
