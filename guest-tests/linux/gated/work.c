// SPDX-License-Identifier: MIT
/* Work for a gate to judge. The macros make it slower, and the argument chooses another kind. */
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <vpmu/region.h>

#ifndef ROUNDS
#define ROUNDS 100000
#endif
#ifndef REACH
#define REACH 0x3ff
#endif

static volatile unsigned int table[1 << 20];

static __attribute__((noinline)) unsigned int checksum(unsigned int sum, unsigned int rounds)
{
	while (rounds--)
		sum = sum * 31 + (sum >> 7); /* the sum */
	return sum;
}

static __attribute__((noinline)) unsigned int walk(unsigned int at)
{
	for (int i = 0; i < 10000; i++)
		at = at * 1664525 + 1013904223 + table[(at >> 8) & REACH]; /* the load */
	return at;
}

int main(int argc, char **argv)
{
	const char *kind = argc > 1 ? argv[1] : "";
	unsigned int result = 1;

	if (!strcmp(kind, "timed")) {
		while (clock() < CLOCKS_PER_SEC / 50)
			result = checksum(result, ROUNDS);
	} else if (!strcmp(kind, "random") && getrandom(&result, sizeof(result), 0) > 0) {
		result = checksum(1, ROUNDS + result % (ROUNDS / 10));
	} else if (!strcmp(kind, "fail")) {
		return 7;
	}
	vpmu_region_begin("sum");
	result = checksum(result, ROUNDS);
	vpmu_region_end();
	vpmu_region_begin("walk");
	table[0] = walk(result);
	vpmu_region_end();
	return 0;
}
