// SPDX-License-Identifier: MIT
/* Knuth's 64-bit linear congruence, whose low bits are too regular to use. */
#include "kernel.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
	state = seed;
}

uint32_t random32(void)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return state >> 32;
}

uint64_t random64(void)
{
	uint64_t high = random32();

	return high << 32 | random32();
}
