// SPDX-License-Identifier: MIT
/* Programs that are limited by branches: by predicting them, or by taking them. */
#include "programs.h"

#define KEYS 2048
#define PERIOD 500

static uint8_t kept[WINDOW];
static uint32_t keys[KEYS];
/* Not constants, so that the compiler cannot work out the results. */
static volatile unsigned int fibonacci_index = 24, divisor = 7;

static noinline uint64_t keep_below(const uint8_t *bytes, size_t count, uint8_t limit)
{
	size_t length = 0;

	for (size_t i = 0; i < count; i++)
		if (bytes[i] < limit)
			kept[length++] = bytes[i];
	return length + kept[length / 2];
}

static uint64_t branch_random(void)
{
	return keep_below(next_window(), WINDOW, 128);
}

static uint64_t branch_biased(void)
{
	return keep_below(next_window(), WINDOW, 20) + keep_below(next_window(), WINDOW, 236);
}

/* Only a predictor with a long history learns this. */
static uint64_t branch_periodic(void)
{
	uint64_t sum = 0;

	for (int round = 0; round < 200; round++)
		sum += keep_below(pool, PERIOD, 128);
	return sum;
}

/* The third branch follows from the first two. */
static uint64_t branch_correlated(void)
{
	const uint8_t *bytes = next_window();
	size_t length = 0;

	for (size_t i = 0; i < WINDOW / 4; i++) {
		uint8_t a = bytes[2 * i], b = bytes[2 * i + 1];

		if (a & 1)
			kept[length++] = a;
		if (b & 1)
			kept[length++] = b;
		if ((a ^ b) & 1)
			kept[length++] = a + b;
	}
	return length + kept[length / 2];
}

/* A misprediction is found out only after a division. */
static uint64_t branch_late(void)
{
	const uint32_t *numbers = next_window();
	unsigned int by = divisor;
	size_t length = 0;

	for (size_t i = 0; i < WINDOW / sizeof(*numbers); i++)
		if (numbers[i] % by < 3)
			kept[length++] = i;
	return length + kept[length / 2];
}

static uint64_t loop_exits(void)
{
	const uint8_t *lengths = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < WINDOW / 4; i++)
		for (int j = 0; j <= lengths[i] % 16; j++)
			sum += pool[j] ^ i;
	return sum;
}

static void set_up_keys(void)
{
	fill_pool();
	for (size_t i = 0; i < KEYS; i++)
		keys[i] = i * 32 + random_number() % 32;
}

static uint64_t binary_search(void)
{
	const uint16_t *wanted = next_window();
	uint64_t sum = 0;

	for (int i = 0; i < 4096; i++) {
		int low = 0, high = KEYS - 1;

		while (low <= high) {
			int middle = (low + high) / 2;

			if (keys[middle] == wanted[i])
				break;
			if (keys[middle] < wanted[i])
				low = middle + 1;
			else
				high = middle - 1;
		}
		sum += low;
	}
	return sum;
}

static noinline uint64_t add(uint64_t a, uint64_t b)
{
	return a + b;
}

static noinline uint64_t subtract(uint64_t a, uint64_t b)
{
	return a - b;
}

static noinline uint64_t toggle(uint64_t a, uint64_t b)
{
	return a ^ b;
}

static noinline uint64_t append(uint64_t a, uint64_t b)
{
	return a * 3 + b;
}

static uint64_t indirect_random(void)
{
	static uint64_t (*const operations[])(uint64_t, uint64_t) = { add, subtract, toggle,
								      append };
	const uint8_t *bytes = next_window();
	uint64_t value = 0;

	for (size_t i = 0; i < WINDOW / 2; i++)
		value = operations[bytes[i] % ARRAY_SIZE(operations)](value, i);
	return value;
}

enum opcode {
	PUSH,
	LOAD,
	STORE,
	ADD,
	MULTIPLY,
	XOR,
	SHIFT,
	LESS,
	JUMP_IF,
	HALT
};

struct instruction {
	enum opcode opcode;
	int operand;
};

static noinline uint64_t interpret(const struct instruction *code)
{
	uint64_t stack[8] = { 0 }, variables[2] = { 0 }, *top = stack;

	for (const struct instruction *next = code;;) {
		struct instruction now = *next++;

		switch (now.opcode) {
		case PUSH:
			*++top = now.operand;
			break;
		case LOAD:
			*++top = variables[now.operand];
			break;
		case STORE:
			variables[now.operand] = *top--;
			break;
		case ADD:
			top--;
			top[0] += top[1];
			break;
		case MULTIPLY:
			top--;
			top[0] *= top[1];
			break;
		case XOR:
			top--;
			top[0] ^= top[1];
			break;
		case SHIFT:
			*top >>= now.operand;
			break;
		case LESS:
			*top = *top < (uint64_t)now.operand;
			break;
		case JUMP_IF:
			if (*top--)
				next = code + now.operand;
			break;
		case HALT:
			return variables[1];
		}
	}
}

static uint64_t interpreter(void)
{
	/* do { hash = hash * 31 + i ^ hash >> 5; } while (++i < 5000); */
	static const struct instruction code[] = {
		{ LOAD, 1 },	{ PUSH, 31 }, { MULTIPLY, 0 }, { LOAD, 0 },  { ADD, 0 },
		{ LOAD, 1 },	{ SHIFT, 5 }, { XOR, 0 },      { STORE, 1 }, { LOAD, 0 },
		{ PUSH, 1 },	{ ADD, 0 },   { STORE, 0 },    { LOAD, 0 },  { LESS, 5000 },
		{ JUMP_IF, 0 }, { HALT, 0 },
	};

	return interpret(code);
}

static uint64_t calls(void)
{
	uint64_t value = 0;

	for (uint64_t i = 0; i < 25000; i++)
		value += toggle(add(i, 5), subtract(i, 9));
	return value;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static uint64_t fibonacci(unsigned int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static uint64_t recursion(void)
{
	return fibonacci(fibonacci_index);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static noinline uint64_t hash_backwards(const uint8_t *bytes, size_t count)
{
	return count ? (hash_backwards(bytes + 1, count - 1) >> 1) ^ *bytes * count : 0;
}

/* Deeper than any return stack. */
static uint64_t deep_recursion(void)
{
	uint64_t sum = 0;

	for (int i = 0; i < 150; i++)
		sum += hash_backwards(pool + i, 200);
	return sum;
}

static void set_up_text(void)
{
	static const char alphabet[] = "etaoinshrdlucmfwyp_0123     \n(),;";

	fill_pool();
	for (size_t i = 0; i < POOL_SIZE; i++)
		pool[i] = alphabet[pool[i] % (sizeof(alphabet) - 1)];
}

static uint64_t tokeniser(void)
{
	const char *text = next_window(), *end = text + WINDOW;
	uint64_t sum = 0;

	while (text < end) {
		uint64_t value = 0;

		if (*text >= 'a' && *text <= 'z') {
			while (text < end && *text >= '_')
				value = value * 33 + *text++;
		} else if (*text >= '0' && *text <= '9') {
			while (text < end && *text >= '0' && *text <= '9')
				value = value * 10 + *text++ - '0';
		} else if (*text++ > ' ') {
			value = 1;
		}
		sum += value;
	}
	return sum;
}

const struct program branch_programs[] = {
	{ "branch-random", fill_pool, branch_random, LEAST },
	{ "branch-biased", fill_pool, branch_biased, LEAST },
	{ "branch-periodic", fill_pool, branch_periodic, LEAST },
	{ "branch-correlated", fill_pool, branch_correlated, LEAST },
	{ "branch-late", fill_pool, branch_late, LEAST },
	{ "loop-exits", fill_pool, loop_exits, LEAST },
	{ "binary-search", set_up_keys, binary_search, LEAST },
	{ "indirect-random", fill_pool, indirect_random, LEAST },
	{ "interpreter", NULL, interpreter, LEAST },
	{ "calls", NULL, calls, LEAST },
	{ "recursion", NULL, recursion, LEAST },
	{ "deep-recursion", fill_pool, deep_recursion, LEAST },
	{ "tokeniser", set_up_text, tokeniser, LEAST },
	{ 0 },
};
