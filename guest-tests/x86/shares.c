// SPDX-License-Identifier: MIT
/* Spends 75% and 25% of rounds=N in two functions, with interrupts off and no use of the PMU. */
#include "shares.h"

#include "kernel.h"

static OWN_FRAME void three_quarters(void)
{
	spin(3UL * QUARTER_TURNS);
}

OWN_FRAME void one_quarter(void)
{
	spin(QUARTER_TURNS);
}

static OWN_FRAME void calls_first(void)
{
	three_quarters();
	KEEP_FRAME();
}

static OWN_FRAME void calls_second(void)
{
	one_quarter();
	KEEP_FRAME();
}

int main(void)
{
	uint64_t rounds = option_number("rounds", 2000);

#ifdef __x86_64__
	__asm__ volatile("cli");
#endif
	printf("spinning\n");
	while (rounds--) {
		calls_first();
		calls_second();
	}
	return 0;
}
