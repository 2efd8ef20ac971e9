// SPDX-License-Identifier: MIT
/* Memory and random input for the programs. */
#include <err.h>
#include <string.h>
#include <sys/mman.h>

#include "programs.h"

#define HUGE_PAGE (2 * MIB)

uint8_t *pool;

/* Marsaglia's xorshift, with a multiplication to mix the result. */
uint64_t random_number(void)
{
	static uint64_t state = 1;

	state ^= state >> 12;
	state ^= state << 25;
	state ^= state >> 27;
	return __builtin_bswap64(state * 0x2545f4914f6cdd1d);
}

void fill_randomly(void *buffer, size_t size)
{
	uint8_t *bytes = buffer;

	for (size_t i = 0; i < size; i++)
		bytes[i] = random_number();
}

uint32_t *shuffled(size_t count)
{
	uint32_t *order = allocate_huge(count * sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		size_t other = random_number() % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	return order;
}

static void *map(size_t size, int advice)
{
	char *start = mmap(NULL, size + 2 * HUGE_PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (start == MAP_FAILED)
		err(1, "cannot allocate %zu bytes", size);
	/* A kernel without huge pages refuses either advice, and gives small ones. */
	madvise(start, size + 2 * HUGE_PAGE, advice);
	return start + -(uintptr_t)start % HUGE_PAGE;
}

void *allocate(size_t size)
{
	return map(size, MADV_NOHUGEPAGE);
}

void *allocate_huge(size_t size)
{
	return map(size, MADV_HUGEPAGE);
}

void fill_pool(void)
{
	pool = allocate(POOL_SIZE);
	fill_randomly(pool, POOL_SIZE);
}

const void *next_window(void)
{
	static size_t offset;

	offset = (offset + WINDOW) % POOL_SIZE;
	return pool + offset;
}

uint64_t bits_of(double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof(bits));
	return bits;
}
