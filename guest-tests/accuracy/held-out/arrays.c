// SPDX-License-Identifier: MIT
/* Loads and stores in large arrays, which test the caches, the TLBs and memory. */
#include <string.h>

#include "tables.h"

#define TRIAD_LENGTH (64 * MIB / sizeof(double))
#define TRIAD_IN_TURN ((size_t)131072)
#define GRID ((size_t)640)
#define SIEVE_SIZE (192 * KIB)
#define FILTER_SIZE (16 * MIB)
#define PARTITIONS ((size_t)256)
#define PARTITION_SIZE (129 * (4 * KIB))

/* Writes to each page, so that no turn waits for the kernel, or reads the shared page of zeros. */
static void *touched(void *memory, size_t size)
{
	for (size_t i = 0; i < size; i += 4 * KIB)
		((uint8_t *)memory)[i] = 1;
	return memory;
}

static double *vectors[3];

static void fill_vectors(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(vectors); i++) {
		vectors[i] = allocate_huge(TRIAD_LENGTH * sizeof(double));
		for (size_t j = 0; j < TRIAD_LENGTH; j += 256)
			vectors[i][j] = (double)(i + j);
	}
}

/* Two streams from memory, and one to it. */
static uint64_t triad(void)
{
	static size_t first;
	double *out = vectors[0] + first;
	const double *a = vectors[1] + first, *b = vectors[2] + first;

	for (size_t i = 0; i < TRIAD_IN_TURN; i++)
		out[i] = a[i] + 3 * b[i];
	first = (first + TRIAD_IN_TURN) % TRIAD_LENGTH;
	return bits_of(out[256]);
}

static double (*heat)[GRID], (*next_heat)[GRID];

static void fill_grids(void)
{
	heat = allocate_huge(GRID * sizeof(*heat));
	next_heat = allocate_huge(GRID * sizeof(*heat));
	for (size_t y = 0; y < GRID; y++)
		for (size_t x = 0; x < GRID; x++)
			heat[y][x] = next_heat[y][x] = (double)(1 + random_number() % 100);
}

/* A step of Jacobi's method, on grids that live in L3. */
static uint64_t stencil(void)
{
	double(*from)[GRID] = heat, (*to)[GRID] = next_heat;

	for (size_t y = 1; y < GRID - 1; y++)
		for (size_t x = 1; x < GRID - 1; x++)
			to[y][x] = (from[y - 1][x] + from[y][x - 1] + from[y][x + 1] +
				    from[y + 1][x]) /
				   4;
	heat = to;
	next_heat = from;
	return bits_of(to[GRID / 2][GRID / 3]);
}

static uint8_t *composite;

static void allocate_sieve(void)
{
	composite = allocate_huge(SIEVE_SIZE);
}

/* Stores with many strides, in an array that lives in L2. */
static uint64_t sieve(void)
{
	uint8_t *marks = composite;
	uint64_t primes = 0;

	memset(marks, 0, SIEVE_SIZE);
	for (size_t n = 2; n * n < SIEVE_SIZE; n++)
		if (!marks[n])
			for (size_t multiple = n * n; multiple < SIEVE_SIZE; multiple += n)
				marks[multiple] = 1;
	for (size_t n = 2; n < SIEVE_SIZE; n++)
		primes += !marks[n];
	return primes;
}

static uint64_t *filter;

static void fill_filter(void)
{
	filter = allocate(FILTER_SIZE);
	for (size_t i = 0; i < FILTER_SIZE / sizeof(*filter); i++)
		filter[i] = random_number();
}

/* Half of the bits are set, in more small pages than a TLB holds. */
static uint64_t bloom_filter(void)
{
	uint64_t key = random_number(), sum = 0;

	for (int i = 0; i < 5000; i++) {
		uint64_t hash = (key + i) * 0x9e3779b97f4a7c15;
		int probes = 0;

		hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
		for (; probes < 6; probes++) {
			size_t bit = ((hash >> 32) + probes * (hash >> 5)) % (8 * FILTER_SIZE);

			if (!(filter[bit / 64] >> bit % 64 & 1))
				break;
		}
		sum += probes;
	}
	return sum;
}

static struct tuple {
	uint64_t key, row;
} * partitions[PARTITIONS];

static void allocate_partitions(void)
{
	uint8_t *memory =
		touched(allocate(PARTITIONS * PARTITION_SIZE), PARTITIONS * PARTITION_SIZE);

	fill_pool();
	for (size_t i = 0; i < PARTITIONS; i++)
		partitions[i] = (struct tuple *)(memory + i * PARTITION_SIZE);
}

/* The first pass of a hash join: more streams of stores than a prefetcher or the first TLB holds.
 */
static uint64_t partitioning(void)
{
	static size_t lengths[PARTITIONS];
	const size_t capacity = PARTITION_SIZE / sizeof(struct tuple);

	for (int batch = 0; batch < 8; batch++) {
		const uint64_t *keys = next_window();

		for (size_t row = 0; row < WINDOW / sizeof(*keys); row++) {
			size_t part = keys[row] % PARTITIONS;

			if (lengths[part] == capacity)
				lengths[part] = 0;
			partitions[part][lengths[part]++] = (struct tuple){ keys[row], row };
		}
	}
	return partitions[7][lengths[7] / 2].key;
}

const struct program array_programs[] = {
	{ "triad", fill_vectors, triad, MEDIAN },
	{ "stencil", fill_grids, stencil, MEDIAN },
	{ "sieve", allocate_sieve, sieve, LEAST },
	{ "bloom-filter", fill_filter, bloom_filter, MEDIAN },
	{ "partitioning", allocate_partitions, partitioning, MEDIAN },
	{ 0 },
};
