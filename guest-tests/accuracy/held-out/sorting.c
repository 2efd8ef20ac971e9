// SPDX-License-Identifier: MIT
/* Three ways to sort random numbers. */
#include <string.h>

#include "tables.h"

#define COMPARED ((size_t)4096)
#define DISTRIBUTED ((size_t)32768)

static uint32_t keys[DISTRIBUTED], spare[DISTRIBUTED];

/* NOLINTNEXTLINE(misc-no-recursion) */
static void sort_range(long first, long last)
{
	while (first < last) {
		uint32_t pivot = keys[(first + last) / 2];
		long up = first, down = last;

		while (up <= down) {
			while (keys[up] < pivot)
				up++;
			while (keys[down] > pivot)
				down--;
			if (up <= down) {
				uint32_t key = keys[up];

				keys[up++] = keys[down];
				keys[down--] = key;
			}
		}
		sort_range(first, down);
		first = up;
	}
}

static uint64_t quicksort(void)
{
	memcpy(keys, next_window(), COMPARED * sizeof(*keys));
	sort_range(0, COMPARED - 1);
	return keys[COMPARED / 3];
}

static void merge_runs(uint32_t *out, const uint32_t *in, size_t length)
{
	const uint32_t *a = in, *middle = in + length, *b = middle, *end = middle + length;

	while (a < middle && b < end)
		*out++ = *b < *a ? *b++ : *a++;
	while (a < middle)
		*out++ = *a++;
	while (b < end)
		*out++ = *b++;
}

static uint64_t merge_sort(void)
{
	uint32_t *from = keys, *to = spare;

	memcpy(keys, next_window(), COMPARED * sizeof(*keys));
	for (size_t length = 1; length < COMPARED; length *= 2) {
		uint32_t *merged = to;

		for (size_t start = 0; start < COMPARED; start += 2 * length)
			merge_runs(to + start, from + start, length);
		to = from;
		from = merged;
	}
	return from[COMPARED / 3];
}

static void distribute(uint32_t *to, const uint32_t *from, int shift)
{
	uint32_t places[256] = { 0 }, total = 0;

	for (size_t i = 0; i < DISTRIBUTED; i++)
		places[from[i] >> shift & 0xff]++;
	for (size_t digit = 0; digit < ARRAY_SIZE(places); digit++) {
		uint32_t count = places[digit];

		places[digit] = total;
		total += count;
	}
	for (size_t i = 0; i < DISTRIBUTED; i++)
		to[places[from[i] >> shift & 0xff]++] = from[i];
}

static uint64_t radix_sort(void)
{
	for (size_t i = 0; i < DISTRIBUTED; i += WINDOW / sizeof(*keys))
		memcpy(keys + i, next_window(), WINDOW);
	for (int shift = 0; shift < 32; shift += 16) {
		distribute(spare, keys, shift);
		distribute(keys, spare, shift + 8);
	}
	return keys[DISTRIBUTED / 3];
}

const struct program sorting_programs[] = {
	{ "quicksort", fill_pool, quicksort, LEAST },
	{ "merge-sort", fill_pool, merge_sort, LEAST },
	{ "radix-sort", fill_pool, radix_sort, LEAST },
	{ 0 },
};
