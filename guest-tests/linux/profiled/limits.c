// SPDX-License-Identifier: MIT
/* Loops that each have one limit, on a core with a 32 KiB L1, a 256 KiB L2 and an 8 MiB L3. */
#include <stdlib.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))
#define LINE 64

/* A cycle through so many lines, in an order that no prefetcher foresees. */
static void **ring(unsigned long lines)
{
	char *memory = aligned_alloc(2 << 20, lines * LINE + (2 << 20));
	unsigned long at = 0;

	madvise(memory, lines * LINE + (2 << 20), MADV_HUGEPAGE);
	do {
		unsigned long next = (at * 1664525 + 1013904223) % lines;

		*(void **)(memory + at * LINE) = memory + next * LINE;
		at = next;
	} while (at);
	return (void **)memory;
}

APART static void *from_memory(void **next, long rounds)
{
	while (rounds--)
		next = *next; /* waits for memory */
	return next;
}

APART static void *from_l2(void **next, long rounds)
{
	while (rounds--)
		next = *(void *volatile *)next; /* waits for L2 */
	return next;
}

static inline unsigned int scramble(unsigned int seed)
{
	return seed * 1103515245 + 12345; /* is inlined */
}

APART static void toss(long rounds)
{
	for (unsigned int seed = 1; rounds--;) {
		seed = scramble(seed); /* inlines */
		if (seed >> 24 & 1) /* is mispredicted */
			__asm__ volatile("nop");
	}
}

APART static unsigned long square(unsigned long value, long rounds)
{
	while (rounds--)
		value *= value; /* depends */
	return value;
}

APART static double divide(double value, double by, long rounds)
{
	while (rounds--)
		value /= by; /* divides */
	return value;
}

int main(int argc, char **argv)
{
	void *volatile last;

	(void)argv;
	last = from_memory(ring(1 << 18), 10000);
	last = from_l2(ring(1 << 11), 100000);
	toss(100000);
	return !last + (square(argc, 300000) != 1) + (divide(1, argc, 100000) != 1);
}
