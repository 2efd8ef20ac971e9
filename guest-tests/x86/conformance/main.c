// SPDX-License-Identifier: MIT
/* The conformance suite: the architecture's rules, checked on the model that pmu=NAME names. */
#include "program.h"
#include "test.h"

int main(void)
{
	choose_model();
	programs_init();
	/* For a VMM with one vCPU. only= must then leave out the tests that need two. */
	if (!option_is("cpus", "1"))
		second_cpu_boot();
	return run_tests(pmu_clear);
}
