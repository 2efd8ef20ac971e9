// SPDX-License-Identifier: MIT
/* Programs before and after an optimisation. */
#include <immintrin.h>
#include <string.h>

#include "programs.h"

#define COUNT 2048
#define SIDE 512
#define BLOCK 8
#define PARTICLES 65536
#define ITEMS 16384
#define KEYS 256
#define CRC_POLYNOMIAL 0xedb88320

static uint8_t kept[WINDOW];
static uint8_t *sorted_pool;

/* Sorts a copy of each window. */
static void sort_pool(void)
{
	fill_pool();
	sorted_pool = allocate(POOL_SIZE);
	for (size_t start = 0; start < POOL_SIZE; start += WINDOW) {
		uint8_t *out = sorted_pool + start;
		size_t counts[256] = { 0 };

		for (size_t i = 0; i < WINDOW; i++)
			counts[pool[start + i]]++;
		for (int value = 0; value < 256; out += counts[value++])
			memset(out, value, counts[value]);
	}
}

static noinline uint64_t keep_large(const uint8_t *bytes)
{
	size_t length = 0;

	for (size_t i = 0; i < WINDOW; i++)
		if (bytes[i] >= 128)
			kept[length++] = bytes[i];
	return length;
}

static uint64_t filter_unsorted(void)
{
	return keep_large(next_window());
}

static uint64_t filter_sorted(void)
{
	return keep_large(sorted_pool + ((const uint8_t *)next_window() - pool));
}

static uint64_t partition_branchy(void)
{
	const uint8_t *bytes = next_window();
	size_t low = 0, high = WINDOW - 1;

	for (size_t i = 0; i < WINDOW; i++) {
		if (bytes[i] < 90)
			kept[low++] = bytes[i];
		else
			kept[high--] = ~bytes[i];
	}
	return low + kept[low / 2] + kept[WINDOW - 1];
}

static uint64_t partition_branchless(void)
{
	const uint8_t *bytes = next_window();
	size_t low = 0, high = WINDOW - 1;

	for (size_t i = 0; i < WINDOW; i++) {
		uint8_t byte = bytes[i];

		kept[low] = byte;
		kept[high] = ~byte;
		low += byte < 90;
		high -= byte >= 90;
	}
	return low + kept[low / 2] + kept[WINDOW - 1];
}

static uint32_t (*matrix)[SIDE], (*transposed)[SIDE];

static void fill_matrix(void)
{
	matrix = allocate(SIDE * sizeof(*matrix));
	transposed = allocate(SIDE * sizeof(*transposed));
	fill_randomly(matrix, SIDE * sizeof(*matrix));
}

static uint64_t sum_by_columns(void)
{
	uint64_t sum = 0;

	for (int column = 0; column < SIDE; column++)
		for (int row = 0; row < SIDE; row++)
			sum += matrix[row][column];
	return sum;
}

static uint64_t sum_by_rows(void)
{
	uint64_t sum = 0;

	for (int row = 0; row < SIDE; row++)
		for (int column = 0; column < SIDE; column++)
			sum += matrix[row][column];
	return sum;
}

static uint64_t transpose_plainly(void)
{
	for (int i = 0; i < SIDE; i++)
		for (int j = 0; j < SIDE; j++)
			transposed[j][i] = matrix[i][j];
	return transposed[random_number() % SIDE][3];
}

static uint64_t transpose_in_blocks(void)
{
	for (int top = 0; top < SIDE; top += BLOCK)
		for (int left = 0; left < SIDE; left += BLOCK)
			for (int i = top; i < top + BLOCK; i++)
				for (int j = left; j < left + BLOCK; j++)
					transposed[j][i] = matrix[i][j];
	return transposed[random_number() % SIDE][3];
}

/* Whole numbers, so that the order of additions does not change a sum. */
static double reals[COUNT + 64];
static uint32_t numbers[COUNT];
static volatile uint32_t divisor = 1000003;

static void fill_numbers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(reals); i++)
		reals[i] = (double)(random_number() % 1000);
	fill_randomly(numbers, sizeof(numbers));
}

static uint64_t one_accumulator(void)
{
	double sum = 0;

	for (int lag = 0; lag < 64; lag++)
		for (int i = 0; i < COUNT; i++)
			sum += reals[i] * reals[i + lag];
	return bits_of(sum);
}

static uint64_t four_accumulators(void)
{
	double a = 0, b = 0, c = 0, d = 0;

	for (int lag = 0; lag < 64; lag++) {
		for (int i = 0; i < COUNT; i += 4) {
			a += reals[i] * reals[i + lag];
			b += reals[i + 1] * reals[i + 1 + lag];
			c += reals[i + 2] * reals[i + 2 + lag];
			d += reals[i + 3] * reals[i + 3 + lag];
		}
	}
	return bits_of(a + b + c + d);
}

static uint64_t divide(void)
{
	uint64_t sum = 0;

	for (uint32_t round = 0; round < 32; round++) {
		uint32_t by = divisor + round;

		for (int i = 0; i < COUNT; i++)
			sum += numbers[i] / by;
	}
	return sum;
}

static uint64_t multiply_by_reciprocal(void)
{
	uint64_t sum = 0;

	for (uint32_t round = 0; round < 32; round++) {
		uint64_t reciprocal = UINT64_MAX / (divisor + round) + 1;

		for (int i = 0; i < COUNT; i++)
			sum += (unsigned __int128)numbers[i] * reciprocal >> 64;
	}
	return sum;
}

static struct particle {
	double position[3], velocity[3];
	uint32_t mass, charge, kind, flags;
} * particles;
static uint32_t *masses;

static void fill_particles(void)
{
	particles = allocate(PARTICLES * sizeof(*particles));
	masses = allocate(PARTICLES * sizeof(*masses));
	for (int i = 0; i < PARTICLES; i++)
		masses[i] = particles[i].mass = random_number();
}

static uint64_t weigh_structures(void)
{
	uint64_t sum = 0;

	for (int round = 0; round < 4; round++)
		for (int i = 0; i < PARTICLES; i++)
			sum += particles[i].mass >> round;
	return sum;
}

static uint64_t weigh_array(void)
{
	uint64_t sum = 0;

	for (int round = 0; round < 4; round++)
		for (int i = 0; i < PARTICLES; i++)
			sum += masses[i] >> round;
	return sum;
}

static struct item {
	struct item *next;
	uint64_t value;
} * items, *head;

/* The list is in no order of addresses, as after many insertions. */
static void link_items(void)
{
	const uint32_t *order = shuffled(ITEMS);

	items = allocate(ITEMS * sizeof(*items));
	for (int i = 0; i < ITEMS; i++) {
		items[order[i]] = (struct item){ head, random_number() };
		head = &items[order[i]];
	}
}

static uint64_t walk_list(void)
{
	uint64_t sum = 0;

	for (int round = 0; round < 4; round++)
		for (const struct item *item = head; item; item = item->next)
			sum += item->value >> round;
	return sum;
}

static uint64_t walk_array(void)
{
	uint64_t sum = 0;

	for (int round = 0; round < 4; round++)
		for (int i = 0; i < ITEMS; i++)
			sum += items[i].value >> round;
	return sum;
}

static uint64_t area(uint32_t shape)
{
	return (uint64_t)(shape & 0xffff) * (shape >> 16);
}

static uint64_t (*volatile area_method)(uint32_t) = area;

static uint64_t call_through_pointer(void)
{
	uint64_t sum = 0;

	for (uint32_t round = 0; round < 32; round++)
		for (int i = 0; i < COUNT; i++)
			sum += area_method(numbers[i] + round);
	return sum;
}

static uint64_t call_inline(void)
{
	uint64_t sum = 0;

	for (uint32_t round = 0; round < 32; round++)
		for (int i = 0; i < COUNT; i++)
			sum += area(numbers[i] + round);
	return sum;
}

static volatile size_t text_length = 16 * KIB;

static uint64_t count_by_bytes(void)
{
	size_t length = text_length;
	uint64_t count = 0;

	for (int letter = 'a'; letter <= 'z'; letter++)
		for (size_t i = 0; i < length; i++)
			count += pool[i] == letter;
	return count;
}

static uint64_t count_by_vectors(void)
{
	size_t length = text_length;
	uint64_t count = 0;

	for (int letter = 'a'; letter <= 'z'; letter++) {
		__m256i wanted = _mm256_set1_epi8((char)letter);

		for (size_t i = 0; i < length; i += sizeof(wanted)) {
			__m256i bytes = _mm256_load_si256((const __m256i *)&pool[i]);

			count += __builtin_popcount(
				_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, wanted)));
		}
	}
	return count;
}

static uint32_t crc_table[256];

static uint32_t crc_of_byte(uint32_t crc)
{
	for (int bit = 0; bit < 8; bit++)
		crc = crc >> 1 ^ (-(crc & 1) & CRC_POLYNOMIAL);
	return crc;
}

static void fill_crc_table(void)
{
	fill_pool();
	for (uint32_t i = 0; i < 256; i++)
		crc_table[i] = crc_of_byte(i);
}

static uint64_t crc_by_bits(void)
{
	uint32_t crc = ~0U;

	for (size_t i = 0; i < 16 * KIB; i++)
		crc = crc_of_byte(crc ^ pool[i]);
	return crc;
}

static uint64_t crc_by_table(void)
{
	uint32_t crc = ~0U;

	for (size_t i = 0; i < 16 * KIB; i++)
		crc = crc_table[(crc ^ pool[i]) & 0xff] ^ crc >> 8;
	return crc;
}

static uint32_t keys[KEYS];

static void fill_keys(void)
{
	fill_pool();
	for (size_t i = 0; i < KEYS - 1; i++)
		keys[i] = i * 256 + random_number() % 256;
	keys[KEYS - 1] = UINT32_MAX;
}

static uint64_t search_linearly(void)
{
	const uint16_t *wanted = next_window();
	uint64_t sum = 0;

	for (int i = 0; i < 4096; i++) {
		size_t place = 0;

		while (keys[place] < wanted[i])
			place++;
		sum += place;
	}
	return sum;
}

static uint64_t search_by_halving(void)
{
	const uint16_t *wanted = next_window();
	uint64_t sum = 0;

	for (int i = 0; i < 4096; i++) {
		size_t place = 0;

		for (size_t step = KEYS / 2; step; step /= 2)
			place += step * (keys[place + step - 1] < wanted[i]);
		sum += place;
	}
	return sum;
}

const struct pair pairs[] = {
	{ "sorted-input", sort_pool, filter_unsorted, filter_sorted, LEAST },
	{ "branchless", fill_pool, partition_branchy, partition_branchless, LEAST },
	{ "interchange", fill_matrix, sum_by_columns, sum_by_rows, MEDIAN },
	{ "blocking", fill_matrix, transpose_plainly, transpose_in_blocks, MEDIAN },
	{ "accumulators", fill_numbers, one_accumulator, four_accumulators, LEAST },
	{ "reciprocal", fill_numbers, divide, multiply_by_reciprocal, LEAST },
	{ "split-structures", fill_particles, weigh_structures, weigh_array, MEDIAN },
	{ "list-to-array", link_items, walk_list, walk_array, LEAST },
	{ "devirtualise", fill_numbers, call_through_pointer, call_inline, LEAST },
	{ "vectorise", fill_pool, count_by_bytes, count_by_vectors, LEAST },
	{ "lookup-table", fill_crc_table, crc_by_bits, crc_by_table, LEAST },
	{ "better-search", fill_keys, search_linearly, search_by_halving, LEAST },
	{ 0 },
};
