// SPDX-License-Identifier: MIT
/* The conformance suite: the architecture's rules, checked on the model that pmu=NAME names. */
#include "program.h"
#include "test.h"

int main(void)
{
	choose_model();
	programs_init();
	second_cpu_boot();
	return run_tests(pmu_clear);
}
