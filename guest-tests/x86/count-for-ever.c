// SPDX-License-Identifier: MIT
/* Runs a loop of loops=N in ring 3 again and again, and prints what was counted each time. */
#include "conformance/workloads.h"
#include "x86/pmu.h"

int main(void)
{
	uint64_t loops = option_number("loops", 1000000), before = 0;
	struct counter counter;

	choose_model();
	pmu_clear();
	counter = counter_of(0, INSTRUCTIONS);
	counter_start(&counter, SELECT_USR);
	for (;;) {
		uint64_t after;

		run_in_user_mode(count_down, loops);
		after = counter_read(&counter);
		printf("counted %lu\n", (after - before) & counter_mask());
		before = after;
	}
}
