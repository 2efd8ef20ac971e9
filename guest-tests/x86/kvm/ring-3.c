// SPDX-License-Identifier: MIT
/* Needs no PMU, and so tells whether the machine itself can run a test kernel's user mode. */
#include "test.h"
#include "x86/cpu.h"

static uint64_t ring(uint64_t unused)
{
	uint16_t cs;

	(void)unused;
	asm("mov %%cs, %0" : "=r"(cs));
	return cs & 3;
}

GUEST_TEST(user_mode_comes_back)
{
	expect_eq(run_in_user_mode(ring, 0), 3, "the ring");
}

int main(void)
{
	return run_tests(NULL);
}
