// SPDX-License-Identifier: MIT
/* Programs that are limited by loads and stores. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "programs.h"

/* Sizes that fit in a level, and not in the one before, on most CPUs. */
#define IN_L1 (16 * KIB)
#define IN_L2 (192 * KIB)
#define IN_L3 (4 * MIB)
#define IN_MEMORY (256 * MIB)

#define LINE 64
#define PAGE 4096
#define WORDS_IN_LINE (LINE / sizeof(uint64_t))

struct link {
	struct link *next;
	uint64_t value;
};

static struct link *cursor;
static size_t steps;

static uint64_t *words;
static size_t word_count, position;

/* Makes a ring of links in a random order, each in some line of its own @spacing bytes. */
static void link_randomly(char *memory, size_t size, size_t spacing, size_t steps_in_turn)
{
	size_t count = size / spacing;
	const uint32_t *order = shuffled(count);
	struct link first, *last = &first;

	for (size_t i = 0; i < count; i++) {
		size_t line = random_number() % (spacing / LINE);

		last->next = (struct link *)(memory + order[i] * spacing + line * LINE);
		last = last->next;
		last->value = i;
	}
	cursor = last->next = first.next;
	steps = steps_in_turn;
}

static void link_l1(void)
{
	link_randomly(allocate_huge(IN_L1), IN_L1, LINE, 70001);
}

static void link_l2(void)
{
	link_randomly(allocate_huge(IN_L2), IN_L2, LINE, 30001);
}

static void link_l3(void)
{
	link_randomly(allocate_huge(IN_L3), IN_L3, LINE, 4001);
}

static void link_memory(void)
{
	link_randomly(allocate_huge(IN_MEMORY), IN_MEMORY, LINE, 3001);
}

/* More pages than the first TLB holds, and fewer than the second. The lines fit in L1. */
static void link_some_pages(void)
{
	link_randomly(allocate(MIB), MIB, PAGE, 30001);
}

/* More pages than any TLB holds. */
static void link_many_pages(void)
{
	link_randomly(allocate(32 * MIB), 32 * MIB, PAGE, 10001);
}

static uint64_t chase(void)
{
	struct link *link = cursor;

	for (size_t i = 0; i < steps; i++)
		link = link->next;
	cursor = link;
	return link->value;
}

static void fill(size_t size)
{
	words = allocate_huge(size);
	word_count = size / sizeof(*words);
	for (size_t i = 0; i < word_count; i += WORDS_IN_LINE)
		words[i] = i * i + 1;
}

static void fill_l1(void)
{
	fill(IN_L1);
}

static void fill_l2(void)
{
	fill(IN_L2);
}

static void fill_l3(void)
{
	fill(IN_L3);
}

static void fill_memory(void)
{
	fill(IN_MEMORY);
}

/* Each of the sizes is a whole number of chunks. */
#define CHUNK_WORDS (IN_L1 / sizeof(uint64_t))

static uint64_t *next_chunk(void)
{
	position = (position + CHUNK_WORDS) % word_count;
	return words + position;
}

static uint64_t stream(void)
{
	uint64_t sums[WORDS_IN_LINE] = { 0 }, total = 0;

	for (int round = 0; round < 192; round++) {
		const uint64_t *chunk = next_chunk();

		for (size_t i = 0; i < CHUNK_WORDS; i += WORDS_IN_LINE) {
#pragma GCC unroll 8
			for (size_t j = 0; j < WORDS_IN_LINE; j++)
				sums[j] += chunk[i + j];
		}
	}
	for (size_t j = 0; j < WORDS_IN_LINE; j++)
		total += sums[j];
	return total;
}

/* One field of each record in an array, where a record has five lines. */
static uint64_t stride(void)
{
	const size_t count = 16384, step = 5 * WORDS_IN_LINE;
	uint64_t sum = 0;

	/* Each pass takes another of the five, or the lines might all fit in L3. */
	if (position + count * step > word_count)
		position = (position + WORDS_IN_LINE) % step;
	for (size_t i = 0; i < count; i++)
		sum += words[position + i * step];
	position += count * step;
	return sum;
}

static inline size_t random_line(uint64_t *seed)
{
	*seed = *seed * 6364136223846793005 + 1;
	return ((*seed >> 32) * (word_count / WORDS_IN_LINE) >> 32) * WORDS_IN_LINE;
}

/* No address depends on a load, so the misses overlap. */
static uint64_t gather(void)
{
	uint64_t seed = random_number(), sum = 0;

	for (int i = 0; i < 20000; i++)
		sum += words[random_line(&seed)];
	return sum;
}

static uint64_t scatter(void)
{
	uint64_t seed = random_number();

	for (int i = 0; i < 20000; i++)
		words[random_line(&seed)] = i;
	return words[random_line(&seed)];
}

static uint64_t store_stream(void)
{
	uint64_t value = random_number();

	for (int round = 0; round < 128; round++) {
		uint64_t *chunk = next_chunk();

		for (size_t i = 0; i < CHUNK_WORDS; i++)
			chunk[i] = value + i;
	}
	return words[position + value % CHUNK_WORDS];
}

/* Every line falls in the same set of L1. */
static uint64_t conflicts(void)
{
	uint64_t sum = 0;

	for (size_t round = 0; round < 2000; round++)
		for (size_t i = 0; i < word_count; i += PAGE / sizeof(*words))
			sum += words[i + round % WORDS_IN_LINE];
	return sum;
}

/* A histogram of two values, so that most loads take their data from a recent store. */
static uint64_t forwarding(void)
{
	static uint32_t counts[256];

	for (int round = 0; round < 2; round++) {
		const uint8_t *bytes = next_window();

		for (size_t i = 0; i < WINDOW; i++)
			counts[bytes[i] < 16]++;
	}
	return counts[1];
}

/* A wide load of what a narrow store has just written cannot take it from that store. */
static uint64_t forwarding_fails(void)
{
	uint8_t *bytes = (uint8_t *)words;
	uint64_t value = 1;

	for (size_t i = 0; i < 20000; i++) {
		uint8_t *field = bytes + i % 509 * sizeof(value);

		field[i % sizeof(value)] = value + i;
		memcpy(&value, field, sizeof(value));
	}
	return value;
}

static uint64_t atomics(void)
{
	static atomic_ulong counters[8];
	uint64_t sum = 0;

	for (unsigned int i = 0; i < 20000; i++)
		sum += atomic_fetch_add(&counters[i % ARRAY_SIZE(counters)], i);
	return sum;
}

static uint64_t spin_lock(void)
{
	static pthread_spinlock_t lock;

	pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
	for (size_t i = 0; i < 15000; i++) {
		pthread_spin_lock(&lock);
		words[i % 64] += i;
		pthread_spin_unlock(&lock);
	}
	return words[1];
}

const struct program memory_programs[] = {
	{ "chase-l1", link_l1, chase, LEAST },
	{ "chase-l2", link_l2, chase, LEAST },
	{ "chase-memory", link_memory, chase, MEDIAN },
	{ "chase-l3", link_l3, chase, MEDIAN },
	{ "stream-l2", fill_l2, stream, LEAST },
	{ "stream-l1", fill_l1, stream, LEAST },
	{ "stream-l3", fill_l3, stream, MEDIAN },
	{ "stream-memory", fill_memory, stream, MEDIAN },
	{ "stride-memory", fill_memory, stride, MEDIAN },
	{ "gather-l3", fill_l3, gather, MEDIAN },
	{ "gather-memory", fill_memory, gather, MEDIAN },
	{ "scatter-l3", fill_l3, scatter, MEDIAN },
	{ "tlb-walks", link_many_pages, chase, MEDIAN },
	{ "tlb-second-level", link_some_pages, chase, LEAST },
	{ "store-memory", fill_memory, store_stream, MEDIAN },
	{ "store-l1", fill_l1, store_stream, LEAST },
	{ "forwarding", fill_pool, forwarding, LEAST },
	{ "forwarding-fails", fill_l1, forwarding_fails, LEAST },
	{ "atomics", NULL, atomics, LEAST },
	{ "spin-lock", fill_l1, spin_lock, LEAST },
	{ "conflicts", fill_l2, conflicts, LEAST },
	{ 0 },
};
