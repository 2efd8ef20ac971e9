// SPDX-License-Identifier: MIT
/* Programs with more code than the first-level instruction cache holds. */
#include "programs.h"

/* These call @f with each number that is @n followed by some more octal digits. */
#define EACH_8(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define EACH_32(f, n) EACH_8(f, n##0) EACH_8(f, n##1) EACH_8(f, n##2) EACH_8(f, n##3)
#define EACH_128(f, n) EACH_32(f, n##0) EACH_32(f, n##1) EACH_32(f, n##2) EACH_32(f, n##3)
#define EACH_512(f, n) EACH_128(f, n##0) EACH_128(f, n##1) EACH_128(f, n##2) EACH_128(f, n##3)
#define EACH_2048(f) EACH_512(f, 01) EACH_512(f, 02) EACH_512(f, 03) EACH_512(f, 04)

static uint32_t fields[64];

#define STEP(n)                 \
	a += b ^ (n)*40503U;    \
	b ^= c + (n)*7919U;     \
	c += d ^ (n)*104729U;   \
	d ^= e + (n)*1299709U;  \
	e += f ^ (n)*15485863U; \
	f ^= a + (n)*611953U;

static noinline void scramble(void)
{
	uint32_t a = fields[0], b = fields[1], c = fields[2];
	uint32_t d = fields[3], e = fields[4], f = fields[5];

	EACH_2048(STEP);
	fields[0] = a ^ b ^ c ^ d ^ e ^ f;
}

static uint64_t straight_code(void)
{
	for (int i = 0; i < 30; i++)
		scramble();
	return fields[0];
}

#define DEFINE_HANDLER(n)                                        \
	static noinline uint32_t handle_##n(uint32_t message)    \
	{                                                        \
		fields[(n) % 61] += message ^ (n)*40503U;        \
		fields[(n) % 59] ^= (message >> (n) % 13) + (n); \
		fields[(n) % 53] -= message * ((n) | 1);         \
		return message + (n);                            \
	}
#define CALL_HANDLER(n) message = handle_##n(message);
#define LIST_HANDLER(n) handle_##n,

EACH_2048(DEFINE_HANDLER)

static uint32_t (*const handlers[])(uint32_t) = { EACH_2048(LIST_HANDLER) };
static const uint32_t *order;

static uint64_t many_functions(void)
{
	uint32_t message = 1;

	for (int round = 0; round < 12; round++) {
		EACH_2048(CALL_HANDLER);
	}
	return message + fields[7];
}

static void shuffle_handlers(void)
{
	order = shuffled(ARRAY_SIZE(handlers));
}

/* The order repeats, but does not follow the addresses. */
static uint64_t scattered_functions(void)
{
	uint32_t message = 1;

	for (int round = 0; round < 8; round++)
		for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
			message = handlers[order[i]](message);
	return message + fields[7];
}

const struct program fetch_programs[] = {
	{ "straight-code", NULL, straight_code, LEAST },
	{ "many-functions", NULL, many_functions, LEAST },
	{ "scattered-functions", shuffle_handlers, scattered_functions, LEAST },
	{ 0 },
};
