// SPDX-License-Identifier: MIT
/* Usage: limits NAME. Runs a loop that one part of an x86 core holds up, or that none does. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <x86intrin.h>

#define LINES (1 << 20)
#define MULTIPLIES 3000000

static struct line {
	_Alignas(64) uint32_t next;
} lines[LINES];

/* No prefetcher can follow this. Each address waits for the load before. */
static void memory(void)
{
	uint32_t at = 0;

	for (int i = 0; i < LINES / 4; i++) {
		uint32_t zero = *(volatile uint32_t *)&lines[at].next;

		at = (at * 1664525 + 1013904223 + zero) % LINES;
	}
}

static void fill(void)
{
	for (size_t i = 0; i < LINES; i += 4096 / sizeof(*lines))
		*(volatile uint32_t *)&lines[i].next = 0;
}

static void stream(void)
{
	for (size_t i = 0; i < LINES; i++)
		(void)*(volatile uint32_t *)&lines[i].next;
}

static void divider(void)
{
	double value = 1;

	/* The label makes a function of the instruction at which samples should fall. */
	for (int i = 0; i < 1000000; i++)
		__asm__ volatile("divsd %1, %0\n"
				 ".type after_divide, @function\nafter_divide: nop\n"
				 ".size after_divide, 1\n"
				 ".type rest_of_loop, @function\nrest_of_loop:"
				 : "+x"(value)
				 : "x"(1.0000001));
}

/* Each word of random bits is ready long before its branches. */
static void mispredictions(void)
{
	uint64_t state = 1;

	for (int i = 0; i < 10000; i++) {
		uint64_t bits;

		state ^= state << 13;
		state ^= state >> 7;
		bits = state ^= state << 17;
		__asm__ volatile(".rept 64\nadd %0, %0\njc 1f\nnop\n1:\n.endr" : "+r"(bits));
	}
}

/* Half a megabyte of lines, each of which only jumps to the next. */
static void fetch(void)
{
	for (int i = 0; i < 200; i++)
		__asm__ volatile(".rept 8192\njmp 1f\n.p2align 6\n1:\n.endr");
}

static void nothing(void)
{
	for (int i = 0; i < 200000; i++)
		__asm__ volatile(
			".rept 10\nlea 1(%%rbx), %%eax\nmov %%rax, %%rdx\nmov %%rbx, %%rcx\n"
			"mov (%%rsp), %%rsi\n.endr" ::
				: "rax", "rcx", "rdx", "rsi");
}

/* Prints the ticks and the nanoseconds that a chain of multiplications takes. */
static void clocks(void)
{
	struct timespec start, end;
	uint64_t ticks, value = 3;

	clock_gettime(CLOCK_MONOTONIC, &start);
	ticks = __rdtsc();
	for (int i = 0; i < MULTIPLIES; i++)
		__asm__ volatile("imul %0, %0" : "+r"(value));
	ticks = __rdtsc() - ticks;
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%lu %ld\n", ticks,
	       (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} loops[] = {
		{ "memory", memory },	{ "stream", stream },
		{ "divider", divider }, { "mispredictions", mispredictions },
		{ "fetch", fetch },	{ "nothing", nothing },
		{ "clocks", clocks },
	};

	for (size_t i = 0; argc == 2 && i < sizeof(loops) / sizeof(*loops); i++) {
		if (strcmp(argv[1], loops[i].name) != 0)
			continue;
		if (loops[i].run == memory || loops[i].run == stream)
			fill();
		loops[i].run();
		return 0;
	}
	return 2;
}
