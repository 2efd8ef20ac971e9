// SPDX-License-Identifier: MIT
/* Something for `make demo` to profile: three small jobs of different sizes. */
#include <stdint.h>
#include <stdio.h>

static unsigned int count_primes(unsigned int limit)
{
	unsigned int primes = 0;

	for (unsigned int n = 2; n < limit; n++) {
		unsigned int divisor = 2;

		while (divisor * divisor <= n && n % divisor)
			divisor++;
		primes += divisor * divisor > n;
	}
	return primes;
}

static unsigned int longest_collatz(unsigned int limit)
{
	unsigned int longest = 0;

	for (unsigned int start = 1; start < limit; start++) {
		unsigned int steps = 0;

		for (uint64_t n = start; n != 1; n = n % 2 ? 3 * n + 1 : n / 2)
			steps++;
		if (steps > longest)
			longest = steps;
	}
	return longest;
}

/* NOLINTNEXTLINE(misc-no-recursion): the calls are what there is to count */
static unsigned int fibonacci(unsigned int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

int main(void)
{
	printf("%u primes, %u Collatz steps, Fibonacci number %u\n", count_primes(300000),
	       longest_collatz(100000), fibonacci(30));
	return 0;
}
