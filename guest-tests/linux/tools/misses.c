// SPDX-License-Identifier: MIT
/*
 * Misses each cache a known number of times, if the caches have 2, 4 and 8 ways of at most 64 KiB
 * and the TLBs 8 entries and 10. Lines that are 64 KiB apart then share a set at every level, so
 * a round of 3 is found in L2, one of 6 in L3, and one of 12 in memory and after a page walk.
 */
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#define STRIDE 65536
#define IN_L2 3
#define IN_L3 6
#define IN_MEMORY 12
#define UNIT 10000L

static struct node {
	struct node *volatile next;
} __attribute__((aligned(STRIDE))) nodes[IN_MEMORY];

static void chase(size_t length, long steps)
{
	const struct node *node = nodes;

	for (size_t i = 0; i < length; i++)
		nodes[i].next = &nodes[(i + 1) % length];
	while (steps--)
		node = node->next;
}

static void scatter(size_t length, size_t steps)
{
	while (steps--)
		nodes[steps % length].next = NULL;
}

#define EACH_PLACE(x) x(0) x(1) x(2) x(3) x(4) x(5) x(6) x(7) x(8) x(9) x(10) x(11)
#define DEFINE(n)                                                   \
	static __attribute__((aligned(STRIDE))) void place##n(void) \
	{                                                           \
		__asm__ volatile("");                               \
	}
#define CALL(n) place##n();

EACH_PLACE(DEFINE)

/* Aligned too, to keep it off the last place's page. L1I needs a third way to keep it. */
static __attribute__((aligned(STRIDE))) void call_around(long calls)
{
	for (; calls; calls -= IN_MEMORY) {
		EACH_PLACE(CALL)
	}
}

/* No predictor can get more than half of these right. */
static void toss(long tosses)
{
	uint64_t state = 1;

	while (tosses--) {
		state = state * 6364136223846793005 + 1442695040888963407;
		if (state >> 63)
			__asm__ volatile("nop");
	}
}

/* The numbers differ, so that a count shows which parts are in it. */
int main(void)
{
	chase(IN_L2, 1 * UNIT);
	chase(IN_L3, 2 * UNIT);
	chase(IN_MEMORY, 4 * UNIT);
	scatter(IN_L2, 8 * UNIT);
	scatter(IN_L3, 16 * UNIT);
	scatter(IN_MEMORY, 32 * UNIT);
	call_around(72 * UNIT);
	toss(10 * UNIT);
	_exit(0);
}
