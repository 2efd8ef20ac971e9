// SPDX-License-Identifier: MIT
/* Programs that spend their time in the C library. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "programs.h"

static uint8_t copy[128 * KIB] __attribute__((aligned(64)));

static uint64_t memcpy_short(void)
{
	const uint8_t *lengths = next_window();

	for (size_t i = 0; i < 16384; i++)
		memcpy(copy + i % 4096, pool + i % 1024, lengths[i] + (i & 256));
	return copy[lengths[0]];
}

static uint64_t memcpy_long(void)
{
	for (size_t i = 0; i < 32; i++)
		memcpy(copy, pool + i % 2 * 64, sizeof(copy) - i);
	return copy[random_number() % sizeof(copy)];
}

/* Strings of random lengths, 64 bytes on average. */
static void set_up_strings(void)
{
	fill_pool();
	for (size_t i = 0; i < POOL_SIZE; i++)
		pool[i] = pool[i] < 4 || (i + 1) % WINDOW == 0 ? 0 : 'a' + pool[i] % 26;
}

static uint64_t string_lengths(void)
{
	uint64_t sum = 0;

	for (int round = 0; round < 8; round++) {
		const char *text = next_window(), *end = text + WINDOW;

		while (text < end) {
			size_t length = strlen(text);

			sum += length * length;
			text += length + 1;
		}
	}
	return sum;
}

static int compare_numbers(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static uint64_t sort_numbers(void)
{
	static uint32_t numbers[2048];

	memcpy(numbers, next_window(), sizeof(numbers));
	qsort(numbers, ARRAY_SIZE(numbers), sizeof(*numbers), compare_numbers);
	return numbers[100];
}

static uint64_t allocations(void)
{
	static uint8_t *blocks[256];
	const uint8_t *bytes = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < WINDOW / 2; i += 2) {
		uint8_t **block = &blocks[bytes[i]];

		if (*block)
			sum += **block;
		free(*block);
		*block = malloc(8 + 2 * bytes[i + 1]);
		if (!*block)
			err(1, "malloc");
		**block = i;
	}
	return sum;
}

static uint64_t formatting(void)
{
	const uint32_t *numbers = next_window();
	uint64_t sum = 0;
	char line[80];

	for (int i = 0; i < 600; i++) {
		sum += snprintf(line, sizeof(line), "%s %5d: %u %#x %.3f", "item", i, numbers[i],
				numbers[i] >> 12, numbers[i] / 1e5);
		sum += line[14];
	}
	return sum;
}

static uint64_t maths(void)
{
	const uint16_t *numbers = next_window();
	double sum = 0;

	for (int i = 0; i < 4000; i++) {
		double x = (numbers[i] + 1) / 8192.0;

		sum += sin(x) * exp(-x) + log(x);
	}
	return bits_of(sum);
}

/* Numbers such as 123.456, each in 8 bytes. */
static void set_up_decimals(void)
{
	fill_pool();
	for (size_t i = 0; i < POOL_SIZE; i++)
		pool[i] = '0' + pool[i] % 10;
	for (size_t i = 0; i < POOL_SIZE; i += 8) {
		pool[i + 1 + random_number() % 5] = '.';
		pool[i + 7] = 0;
	}
}

static uint64_t parsing(void)
{
	const char *text = next_window();
	double sum = 0;

	for (size_t i = 0; i < WINDOW / 2; i += 8)
		sum += strtod(text + i, NULL);
	return bits_of(sum);
}

const struct program library_programs[] = {
	{ "memcpy-long", fill_pool, memcpy_long, LEAST },
	{ "memcpy-short", fill_pool, memcpy_short, LEAST },
	{ "strlen", set_up_strings, string_lengths, LEAST },
	{ "qsort", fill_pool, sort_numbers, LEAST },
	{ "malloc", fill_pool, allocations, LEAST },
	{ "snprintf", fill_pool, formatting, LEAST },
	{ "strtod", set_up_decimals, parsing, LEAST },
	{ "libm", fill_pool, maths, LEAST },
	{ 0 },
};
