// SPDX-License-Identifier: MIT
/* Generated code, with branches in it, that is too large for the first instruction cache. */
#include "tables.h"

/* These call @f with each number that is @n followed by some more digits from 0 to 3. */
#define TIMES_4(f, n) f(n##0) f(n##1) f(n##2) f(n##3)
#define TIMES_16(f, n) TIMES_4(f, n##0) TIMES_4(f, n##1) TIMES_4(f, n##2) TIMES_4(f, n##3)
#define TIMES_64(f, n) TIMES_16(f, n##0) TIMES_16(f, n##1) TIMES_16(f, n##2) TIMES_16(f, n##3)
#define TIMES_256(f, n) TIMES_64(f, n##0) TIMES_64(f, n##1) TIMES_64(f, n##2) TIMES_64(f, n##3)
#define TIMES_1024(f) TIMES_256(f, 1) TIMES_256(f, 2) TIMES_256(f, 3) TIMES_256(f, 4)

static uint32_t scores[32];

static noinline void raise_alert(uint32_t rule, uint32_t value)
{
	scores[rule % ARRAY_SIZE(scores)] ^= value;
}

/* A rule's first test seldom passes, and its second passes for some rules and not for others. */
#define DEFINE_RULE(n)                                              \
	static noinline void rule_##n(const uint8_t *record)        \
	{                                                           \
		if (record[(n) % 61] == (n) % 251)                  \
			raise_alert(n, record[(n) % 47]);           \
		if (pool[n] & 1)                                    \
			scores[(n) % 31] += record[(n) % 59] * (n); \
		else                                                \
			scores[(n) % 29] -= record[(n) % 53] ^ (n); \
	}
#define APPLY_RULE(n) rule_##n(record);

TIMES_1024(DEFINE_RULE)

static uint64_t rule_engine(void)
{
	const uint8_t *record = next_window();

	for (int i = 0; i < 32; i++, record += 64) {
		TIMES_1024(APPLY_RULE);
	}
	return scores[3] + scores[17];
}

static uint8_t *put_varint(uint8_t *out, uint32_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

/* One for each type of message, as a schema's compiler writes them. */
#define DEFINE_WRITER(n)                                                  \
	static uint8_t *write_##n(uint8_t *out, const uint16_t *fields)   \
	{                                                                 \
		out = put_varint(out, n);                                 \
		out = put_varint(out, fields[1 + (n) % 7] >> (n) % 13);   \
		if (fields[1 + (n) % 5] > (n)) {                          \
			*out++ = (n) % 127;                               \
			out = put_varint(out, fields[1 + (n) % 3] % (n)); \
		}                                                         \
		*out++ = fields[1 + (n) % 6] < (n);                       \
		return out;                                               \
	}
#define LIST_WRITER(n) write_##n,

TIMES_1024(DEFINE_WRITER)

static uint64_t serialisers(void)
{
	static uint8_t *(*const writers[])(uint8_t *,
					   const uint16_t *) = { TIMES_1024(LIST_WRITER) };
	static uint8_t buffer[WINDOW];
	uint64_t sum = 0;

	for (int batch = 0; batch < 4; batch++) {
		const uint16_t *fields = next_window();
		uint8_t *out = buffer;

		for (size_t i = 0; i < WINDOW / sizeof(*fields); i += 8)
			out = writers[fields[i] % ARRAY_SIZE(writers)](out, fields + i);
		sum += out - buffer + out[-2];
	}
	return sum;
}

const struct program large_code_programs[] = {
	{ "rule-engine", fill_pool, rule_engine, LEAST },
	{ "serialisers", fill_pool, serialisers, LEAST },
	{ 0 },
};
