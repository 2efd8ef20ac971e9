// SPDX-License-Identifier: MIT
/* Programs that are limited by a latency or by ports. Their data fits in L1. */
#include <immintrin.h>
#include <math.h>
#include <string.h>

#include "programs.h"

#define COUNT 1024
#define BODIES 24

static uint64_t words[COUNT];
static uint32_t table[256];
static double reals[COUNT], results[COUNT];
static float singles[COUNT] __attribute__((aligned(32)));
static uint64_t state, modulus;
static struct body {
	double x, y, z, mass;
} bodies[BODIES], forces[BODIES];

static void set_up(void)
{
	fill_randomly(words, sizeof(words));
	fill_randomly(table, sizeof(table));
	for (int i = 0; i < COUNT; i++) {
		reals[i] = (double)(random_number() % 999983 + 1) / 1e6;
		singles[i] = (float)reals[i];
	}
	memcpy(bodies, reals, sizeof(bodies));
	state = random_number();
	modulus = 4294967291;
}

static uint64_t shift_chain(void)
{
	uint64_t x = state;

	for (int i = 0; i < 50000; i++) {
		x ^= x << 13;
		x ^= x >> 7;
		x ^= x << 17;
	}
	return state = x;
}

/* The FNV-1a hash. */
static uint64_t multiply_chain(void)
{
	const uint8_t *bytes = (const uint8_t *)words;
	uint64_t hash = state;

	for (int round = 0; round < 10; round++)
		for (size_t i = 0; i < sizeof(words); i++)
			hash = (hash ^ bytes[i]) * 0x100000001b3;
	return state = hash;
}

static uint64_t multiply_ports(void)
{
	uint64_t sum = 0;

	for (uint64_t round = 1; round <= 100; round++) {
		for (int i = 0; i < COUNT; i += 2) {
			uint64_t a = words[i] + round, b = words[i + 1];

			sum += a * a * a * b + b * b * round;
		}
	}
	return sum;
}

static inline void mix(uint32_t *a, uint32_t *b, int bits)
{
	*a += *b;
	*b = (*b << bits | *b >> (32 - bits)) ^ *a;
}

/* Four independent lanes of add, rotate and xor, as in a stream cipher. */
static uint64_t integer_ports(void)
{
	uint32_t a = table[0], b = table[1], c = table[2], d = table[3];
	uint32_t e = table[4], f = table[5], g = table[6], h = table[7];

	for (int i = 0; i < 50000; i++) {
		mix(&a, &b, 7);
		mix(&c, &d, 9);
		mix(&e, &f, 13);
		mix(&g, &h, 18);
		mix(&a, &d, 5);
		mix(&c, &f, 11);
		mix(&e, &h, 17);
		mix(&g, &b, 23);
	}
	return table[0] = a ^ b ^ c ^ d ^ e ^ f ^ g ^ h;
}

static uint64_t divide_chain(void)
{
	uint64_t x = state % modulus;

	for (int i = 0; i < 15000; i++)
		x = (x * x + 1) % modulus;
	return state = x;
}

static uint64_t divide_ports(void)
{
	uint64_t sum = 0;

	for (uint32_t divisor = 3; divisor < 203; divisor++)
		for (int i = 0; i < 256; i++)
			sum += table[i] / divisor;
	return sum;
}

static uint64_t bit_counts(void)
{
	uint64_t sum = 0;

	for (int round = 0; round < 100; round++) {
		for (int i = 0; i < COUNT; i++) {
			uint64_t differing = (words[i] ^ words[round]) | 1 << 20;

			sum += __builtin_popcountll(differing) + __builtin_clzll(differing) +
			       __builtin_ctzll(differing);
		}
	}
	return sum;
}

/* The loop of a table-driven CRC. */
static uint64_t table_chain(void)
{
	const uint8_t *bytes = (const uint8_t *)words;
	uint32_t crc = state;

	for (int round = 0; round < 5; round++)
		for (size_t i = 0; i < sizeof(words); i++)
			crc = table[(crc ^ bytes[i]) & 0xff] ^ crc >> 8;
	return state = crc;
}

/* The logistic map. */
static uint64_t float_chain(void)
{
	double x = reals[0];

	for (int i = 0; i < 50000; i++)
		x = 3.9 * x * (1 - x);
	return bits_of(reals[0] = x);
}

static uint64_t polynomials(void)
{
	for (int round = 0; round < 60; round++) {
		for (int i = 0; i < COUNT; i++) {
			double x = reals[i], y = results[i] * 0.01;

			y = ((y * x + 0.008) * x + 0.04) * x + 0.17;
			results[i] = (((y * x + 0.5) * x + 0.9) * x + 1.1) * x + 0.3;
		}
	}
	return bits_of(results[state % COUNT]);
}

static uint64_t float_divider(void)
{
	double sum = 0;

	for (int round = 1; round <= 30; round++)
		for (int i = 0; i < COUNT; i++)
			sum += reals[i] / sqrt(reals[i] + round);
	return bits_of(sum);
}

static uint64_t float_divide_chain(void)
{
	double fraction = 1;

	for (int round = 0; round < 20; round++)
		for (int i = 0; i < COUNT; i++)
			fraction = reals[i] + 1 / fraction;
	return bits_of(fraction);
}

/* Eight dependent multiply-adds for each vector, and many independent vectors. */
static uint64_t simd_floats(void)
{
	static float totals[COUNT] __attribute__((aligned(32)));

	for (int round = 0; round < 500; round++) {
		__m256 weight = _mm256_set1_ps(singles[round]);

		for (int i = 0; i < COUNT - 8; i += 8) {
			__m256 sum = _mm256_load_ps(&totals[i]);

#pragma GCC unroll 8
			for (int term = 0; term < 8; term++)
				sum = _mm256_fmadd_ps(sum, weight, _mm256_set1_ps((float)term));
			_mm256_store_ps(&totals[i], sum * _mm256_loadu_ps(&singles[i + 1]) / 64);
		}
	}
	return bits_of(totals[state % (COUNT - 8)]);
}

/* Counts bits by looking up each nibble with a shuffle. */
static uint64_t simd_bytes(void)
{
	const __m256i counts = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
	const __m256i nibble = _mm256_set1_epi8(0xf), zero = _mm256_setzero_si256();
	__m256i sums = zero;

	for (int round = 0; round < 300; round++) {
		for (int i = 0; i < COUNT; i += 4) {
			__m256i bytes = _mm256_loadu_si256((const __m256i *)&words[i]);
			__m256i low = _mm256_shuffle_epi8(counts, bytes & nibble);
			__m256i high =
				_mm256_shuffle_epi8(counts, _mm256_srli_epi16(bytes, 4) & nibble);

			sums += _mm256_sad_epu8(_mm256_add_epi8(low, high), zero);
		}
	}
	return sums[0] + sums[1] + sums[2] + sums[3];
}

static uint64_t conversions(void)
{
	uint64_t sum = 0;

	for (int round = 1; round <= 100; round++)
		for (int i = 0; i < COUNT; i++)
			sum += (int64_t)floor(singles[i] * (double)(i + round));
	return sum;
}

/* The forces between each two of some bodies. */
static uint64_t gravity(void)
{
	for (int round = 0; round < 60; round++) {
		for (int i = 0; i < BODIES; i++) {
			for (int j = 0; j < BODIES; j++) {
				double dx = bodies[j].x - bodies[i].x;
				double dy = bodies[j].y - bodies[i].y;
				double dz = bodies[j].z - bodies[i].z;
				double square = dx * dx + dy * dy + dz * dz + 0.01;
				double pull = bodies[j].mass / (square * sqrt(square));

				forces[i].x += dx * pull;
				forces[i].y += dy * pull;
				forces[i].z += dz * pull;
			}
		}
	}
	return bits_of(forces[0].x + forces[1].y + forces[2].z);
}

/* Adds numbers of many words. */
static uint64_t carry_chain(void)
{
	for (int round = 0; round < 200; round++) {
		unsigned __int128 sum = 0;

		for (int i = 0; i < COUNT / 2; i++) {
			sum = (sum >> 64) + words[i] + words[COUNT / 2 + i];
			words[i] = sum;
		}
	}
	return words[COUNT / 2 - 1];
}

const struct program arithmetic_programs[] = {
	{ "shift-chain", set_up, shift_chain, LEAST },
	{ "multiply-chain", set_up, multiply_chain, LEAST },
	{ "multiply-ports", set_up, multiply_ports, LEAST },
	{ "integer-ports", set_up, integer_ports, LEAST },
	{ "divide-chain", set_up, divide_chain, LEAST },
	{ "divide-ports", set_up, divide_ports, LEAST },
	{ "bit-counts", set_up, bit_counts, LEAST },
	{ "table-chain", set_up, table_chain, LEAST },
	{ "float-chain", set_up, float_chain, LEAST },
	{ "polynomials", set_up, polynomials, LEAST },
	{ "float-divider", set_up, float_divider, LEAST },
	{ "float-divide-chain", set_up, float_divide_chain, LEAST },
	{ "simd-floats", set_up, simd_floats, LEAST },
	{ "simd-bytes", set_up, simd_bytes, LEAST },
	{ "conversions", set_up, conversions, LEAST },
	{ "gravity", set_up, gravity, LEAST },
	{ "carry-chain", set_up, carry_chain, LEAST },
	{ 0 },
};
