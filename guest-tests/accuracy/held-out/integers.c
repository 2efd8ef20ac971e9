// SPDX-License-Identifier: MIT
/* Integer arithmetic, as in number theory and cryptography. */
#include <string.h>

#include "tables.h"

#define LIMBS 32
#define ROUNDS 64

typedef unsigned __int128 wide;

/* Not a constant, as a key's modulus is not. */
static volatile uint64_t odd_modulus = 0x3fffffffffffffc7;

static uint64_t euclid(void)
{
	const uint32_t *numbers = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < 4096; i += 2) {
		uint32_t a = numbers[i], b = numbers[i + 1];

		while (b) {
			uint32_t rest = a % b;

			a = b;
			b = rest;
		}
		sum += a;
	}
	return sum;
}

/* Montgomery's product: @a times @b over 2^64, with no division. */
static uint64_t reduced_product(uint64_t a, uint64_t b, uint64_t modulus, uint64_t inverse)
{
	wide product = (wide)a * b;
	uint64_t multiple = -(uint64_t)product * inverse;
	uint64_t result = (product + (wide)multiple * modulus) >> 64;

	return result < modulus ? result : result - modulus;
}

static uint64_t modular_power(void)
{
	const uint64_t *numbers = next_window();
	uint64_t modulus = odd_modulus, inverse = modulus, sum = 0;

	/* Each of Newton's steps doubles the number of right bits. */
	for (int step = 0; step < 5; step++)
		inverse *= 2 - modulus * inverse;
	for (size_t i = 0; i < 1024; i += 2) {
		uint64_t base = numbers[i] >> 3, power = -modulus % modulus;

		for (uint64_t exponent = numbers[i + 1]; exponent; exponent >>= 1) {
			if (exponent & 1)
				power = reduced_product(power, base, modulus, inverse);
			base = reduced_product(base, base, modulus, inverse);
		}
		sum += power;
	}
	return sum;
}

static uint32_t round_constants[ROUNDS];

static void fill_constants(void)
{
	fill_pool();
	fill_randomly(round_constants, sizeof(round_constants));
}

static uint32_t rotate(uint32_t word, int bits)
{
	return word >> bits | word << (32 - bits);
}

/* The steps of SHA-256, with other constants. */
static void digest_block(uint32_t *state, const uint32_t *block)
{
	uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
	uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
	uint32_t schedule[ROUNDS];

	for (int i = 0; i < 16; i++)
		schedule[i] = __builtin_bswap32(block[i]);
	for (int i = 16; i < ROUNDS; i++) {
		uint32_t far = schedule[i - 15], near = schedule[i - 2];

		schedule[i] = schedule[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
			      schedule[i - 7] + (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
	}
	for (int i = 0; i < ROUNDS; i++) {
		uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
				 (g ^ (e & (f ^ g))) + round_constants[i] + schedule[i];
		uint32_t second =
			(rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) | (c & (a | b)));

		h = g;
		g = f;
		f = e;
		e = d + first;
		d = c;
		c = b;
		b = a;
		a = first + second;
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
	state[4] += e;
	state[5] += f;
	state[6] += g;
	state[7] += h;
}

static uint64_t digest(void)
{
	const uint32_t *message = next_window();
	uint32_t state[8];

	memcpy(state, round_constants, sizeof(state));
	for (size_t i = 0; i < WINDOW / sizeof(*message); i += 16)
		digest_block(state, message + i);
	return (uint64_t)state[0] << 32 | state[7];
}

static noinline void multiply_limbs(uint64_t *product, const uint64_t *a, const uint64_t *b)
{
	memset(product, 0, LIMBS * sizeof(*product));
	for (size_t i = 0; i < LIMBS; i++) {
		uint64_t carry = 0;

		for (size_t j = 0; j < LIMBS; j++) {
			wide term = (wide)a[i] * b[j] + product[i + j] + carry;

			product[i + j] = term;
			carry = term >> 64;
		}
		product[i + LIMBS] = carry;
	}
}

static uint64_t long_multiply(void)
{
	const uint64_t *limbs = next_window();
	uint64_t product[2 * LIMBS], sum = 0;

	for (size_t i = 0; i < 127; i++) {
		multiply_limbs(product, limbs + i * LIMBS, limbs + (i + 1) * LIMBS);
		sum += product[i % ARRAY_SIZE(product)];
	}
	return sum;
}

const struct program integer_programs[] = {
	{ "euclid", fill_pool, euclid, LEAST },
	{ "modular-power", fill_pool, modular_power, LEAST },
	{ "digest", fill_constants, digest, LEAST },
	{ "long-multiply", fill_pool, long_multiply, LEAST },
	{ 0 },
};
