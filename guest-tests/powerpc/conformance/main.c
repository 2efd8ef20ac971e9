// SPDX-License-Identifier: MIT
/* The conformance suite: the architecture's rules, checked on the model that pmu=NAME names. */
#include "program.h"
#include "test.h"

#define RFSCV 0x4c0000a4

static void prepare(void)
{
	pmu_clear();
	mtspr(SPR_FSCR, FSCR_EBB | FSCR_TAR | FSCR_SCV);
	record_alerts(NULL);
}

int main(void)
{
	choose_model();
	set_vector(VECTOR_SCV, RFSCV);
	return run_tests(prepare);
}
