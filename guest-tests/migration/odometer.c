// SPDX-License-Identifier: MIT
/* Runs the sled for ever, and prints the count so far after each lap. Only the PMU holds it. */
#include "sled.h"
#include "x86/pmu.h"

int main(void)
{
	struct counter counter;

	choose_model();
	pmu_clear();
	counter = counter_of(0, INSTRUCTIONS);
	for (;;) {
		announce_pause();
		run_sled(counter.control_msr, counter_control(&counter, SELECT_OS));
		printf("%lu\n", counter_read(&counter));
	}
}
