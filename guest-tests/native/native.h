/* SPDX-License-Identifier: MIT */
/* Seeded numbers, digests and fixed pages, so that two runs can be compared line by line. */
#ifndef NATIVE_H
#define NATIVE_H

#include <err.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE 4096L
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static uint64_t seed;

static inline uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 32) * GOLDEN_RATIO;
	value = (value ^ value >> 29) * GOLDEN_RATIO;
	return value ^ value >> 32;
}

static inline uint64_t draw(void)
{
	return mix(seed += GOLDEN_RATIO);
}

static inline unsigned int draw_below(size_t limit)
{
	return draw() % limit;
}

/* Of whole words. */
static inline uint64_t digest(uint64_t so_far, const void *data, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, (const char *)data + at, sizeof(word));
		so_far = mix(so_far + word) + 1;
	}
	return so_far;
}

/* Takes SEED and TRIALS from the command line, and returns the second. */
static inline long read_arguments(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: %s SEED TRIALS", argv[0]);
	seed = strtoull(argv[1], NULL, 10);
	return strtol(argv[2], NULL, 10);
}

static inline uint8_t *map_at(uintptr_t address, size_t size, int protection)
{
	void *pages = mmap((void *)address, size, protection,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	return pages;
}

static inline void protect(uintptr_t address, size_t size, int protection)
{
	if (mprotect((void *)(address & -PAGE), size, protection))
		err(1, "mprotect");
}

static inline void on_fault(void (*handler)(int, siginfo_t *, void *))
{
	static char stack[16 * PAGE];
	const stack_t alternate = { .ss_sp = stack, .ss_size = sizeof(stack) };
	const struct sigaction action = { .sa_sigaction = handler,
					  .sa_flags = SA_SIGINFO | SA_ONSTACK };

	if (sigaltstack(&alternate, NULL) || sigaction(SIGSEGV, &action, NULL))
		err(1, "sigaction");
}

#endif
