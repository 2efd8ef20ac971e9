// SPDX-License-Identifier: MIT
/* Programs before and after a change that saves work. */
#include <string.h>

#include "tables.h"
#include "words.h"

#define SPAN 12
#define SORTED ((size_t)4096)
#define SHORT_RANGE 16
#define BUCKETS 1024

static uint8_t averages[WINDOW];

static uint64_t sum_each_span(void)
{
	for (int batch = 0; batch < 3; batch++) {
		const uint8_t *samples = next_window();

		for (size_t i = 0; i < WINDOW - SPAN; i++) {
			unsigned int sum = 0;

			for (size_t j = 0; j < SPAN; j++)
				sum += samples[i + j];
			averages[i] = sum / SPAN;
		}
	}
	return averages[random_number() % WINDOW];
}

static uint64_t slide_the_sum(void)
{
	for (int batch = 0; batch < 3; batch++) {
		const uint8_t *samples = next_window();
		unsigned int sum = 0;

		for (size_t j = 0; j < SPAN; j++)
			sum += samples[j];
		for (size_t i = 0; i < WINDOW - SPAN; i++) {
			averages[i] = sum / SPAN;
			sum += samples[i + SPAN] - samples[i];
		}
	}
	return averages[random_number() % WINDOW];
}

/* Adds up the weights of the members that three sets have in common, which are one in eight. */
static uint64_t test_each_bit(void)
{
	uint64_t sum = 0;

	for (int batch = 0; batch < 4; batch++) {
		const uint64_t *sets = next_window();

		for (size_t i = 0; i + 3 <= WINDOW / sizeof(*sets); i += 3) {
			uint64_t common = sets[i] & sets[i + 1] & sets[i + 2];

			for (size_t bit = 0; bit < 64; bit++)
				if (common >> bit & 1)
					sum += pool[i + bit];
		}
	}
	return sum;
}

static uint64_t skip_clear_bits(void)
{
	uint64_t sum = 0;

	for (int batch = 0; batch < 4; batch++) {
		const uint64_t *sets = next_window();

		for (size_t i = 0; i + 3 <= WINDOW / sizeof(*sets); i += 3) {
			uint64_t common = sets[i] & sets[i + 1] & sets[i + 2];

			for (; common; common &= common - 1)
				sum += pool[i + __builtin_ctzll(common)];
		}
	}
	return sum;
}

static void swap(uint32_t *a, uint32_t *b)
{
	uint32_t key = *a;

	*a = *b;
	*b = key;
}

/* Quicksort, which leaves ranges of up to @short_range keys as they are. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void split(uint32_t *keys, size_t count, size_t short_range)
{
	size_t less = 0;

	if (count <= short_range)
		return;
	for (size_t i = 1; i < count; i++)
		if (keys[i] < keys[0])
			swap(&keys[++less], &keys[i]);
	swap(&keys[0], &keys[less]);
	split(keys, less, short_range);
	split(keys + less + 1, count - less - 1, short_range);
}

static uint32_t numbers[SORTED];

static uint64_t split_to_the_end(void)
{
	memcpy(numbers, next_window(), sizeof(numbers));
	split(numbers, SORTED, 1);
	return numbers[SORTED / 3];
}

static uint64_t finish_by_insertion(void)
{
	memcpy(numbers, next_window(), sizeof(numbers));
	split(numbers, SORTED, SHORT_RANGE);
	for (size_t i = 1; i < SORTED; i++) {
		uint32_t key = numbers[i];
		size_t hole = i;

		for (; hole && numbers[hole - 1] > key; hole--)
			numbers[hole] = numbers[hole - 1];
		numbers[hole] = key;
	}
	return numbers[SORTED / 3];
}

static struct symbol {
	const struct symbol *next;
	const char *name;
	uint32_t hash, value;
} symbols[VOCABULARY];
static const struct symbol *buckets[BUCKETS];

static uint32_t hash_name(const char *name)
{
	uint32_t hash = 0;

	while (*name)
		hash = hash * 31 + *name++;
	return hash;
}

static void fill_symbols(void)
{
	fill_pool();
	fill_vocabulary();
	for (uint32_t i = 0; i < VOCABULARY; i++) {
		uint32_t hash = hash_name(vocabulary[i]);

		symbols[i] = (struct symbol){ buckets[hash % BUCKETS], vocabulary[i], hash, i };
		buckets[hash % BUCKETS] = &symbols[i];
	}
}

static uint64_t compare_names(void)
{
	const uint16_t *uses = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < 8192; i++) {
		const char *name = pick_word(uses[i]);
		const struct symbol *symbol = buckets[hash_name(name) % BUCKETS];

		while (strcmp(symbol->name, name) != 0)
			symbol = symbol->next;
		sum += symbol->value;
	}
	return sum;
}

static uint64_t compare_hashes_first(void)
{
	const uint16_t *uses = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < 8192; i++) {
		const char *name = pick_word(uses[i]);
		uint32_t hash = hash_name(name);
		const struct symbol *symbol = buckets[hash % BUCKETS];

		while (symbol->hash != hash || strcmp(symbol->name, name) != 0)
			symbol = symbol->next;
		sum += symbol->value;
	}
	return sum;
}

const struct pair algorithm_pairs[] = {
	{ "running-sum", fill_pool, sum_each_span, slide_the_sum, LEAST },
	{ "bit-scan", fill_pool, test_each_bit, skip_clear_bits, LEAST },
	{ "cut-off", fill_pool, split_to_the_end, finish_by_insertion, LEAST },
	{ "stored-hash", fill_symbols, compare_names, compare_hashes_first, LEAST },
	{ 0 },
};
