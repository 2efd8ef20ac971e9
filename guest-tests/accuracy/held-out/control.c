// SPDX-License-Identifier: MIT
/* Programs that are mostly calls and jumps: backtracking, virtual methods and matching. */
#include "tables.h"
#include "words.h"

#define TERMS 512

/* Not constants, so that the compiler cannot work out the results. */
static volatile unsigned int board_size = 10;
static const char *volatile patterns[] = { "*e*t?", "s*n*", "*a??e*", "?o*r*s" };

/* Each row tries the columns in @first before the others. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static uint64_t place_queens(uint32_t columns, uint32_t rising, uint32_t falling,
			     const uint32_t *first)
{
	uint32_t safe = columns & ~(rising | falling);
	uint64_t solutions = !columns;

	while (safe) {
		uint32_t choices = safe & *first ? safe & *first : safe;
		uint32_t queen = choices & -choices;

		safe ^= queen;
		solutions += place_queens(columns ^ queen, (rising | queen) << 1,
					  (falling | queen) >> 1, first + 1);
	}
	return solutions;
}

/* Each turn searches the same tree in another order, so that no predictor learns it. */
static uint64_t queens(void)
{
	return place_queens((1U << board_size) - 1, 0, 0, next_window());
}

struct term {
	uint32_t (*evaluate)(const struct term *term, const uint32_t *row);
	const struct term *left, *right;
	uint32_t operand;
};

static const struct term *formula;

static uint32_t value_of(const struct term *term, const uint32_t *row)
{
	return term->evaluate(term, row);
}

static uint32_t constant(const struct term *term, const uint32_t *row)
{
	(void)row;
	return term->operand;
}

static uint32_t column(const struct term *term, const uint32_t *row)
{
	return row[term->operand % 8];
}

static uint32_t plus(const struct term *term, const uint32_t *row)
{
	return value_of(term->left, row) + value_of(term->right, row);
}

static uint32_t minus(const struct term *term, const uint32_t *row)
{
	return value_of(term->left, row) - value_of(term->right, row);
}

static uint32_t times(const struct term *term, const uint32_t *row)
{
	return value_of(term->left, row) * value_of(term->right, row);
}

static uint32_t greater(const struct term *term, const uint32_t *row)
{
	uint32_t a = value_of(term->left, row), b = value_of(term->right, row);

	return a > b ? a : b;
}

static uint32_t either(const struct term *term, const uint32_t *row)
{
	return value_of(column(term, row) % 4 ? term->left : term->right, row);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const struct term *random_term(size_t leaves)
{
	static uint32_t (*const operators[])(const struct term *, const uint32_t *) = {
		plus, plus, plus, minus, minus, times, greater, either,
	};
	static struct term terms[TERMS], *unused = terms;
	struct term *term = unused++;

	term->operand = random_number();
	if (leaves == 1) {
		term->evaluate = random_number() % 3 ? column : constant;
	} else {
		size_t on_left = 1 + random_number() % (leaves - 1);

		term->evaluate = operators[random_number() % ARRAY_SIZE(operators)];
		term->left = random_term(on_left);
		term->right = random_term(leaves - on_left);
	}
	return term;
}

static void grow_formula(void)
{
	fill_pool();
	formula = random_term(64);
}

/* Evaluates one expression for each row of a table, as a database does. */
static uint64_t syntax_tree(void)
{
	const uint32_t *cells = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < WINDOW / sizeof(*cells); i += 8)
		sum += value_of(formula, cells + i);
	return sum;
}

static void fill_names(void)
{
	fill_pool();
	fill_vocabulary();
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int matches(const char *pattern, const char *name)
{
	for (; *pattern != '*'; pattern++, name++) {
		if (!*name)
			return !*pattern;
		if (*pattern != '?' && *pattern != *name)
			return 0;
	}
	do {
		if (matches(pattern + 1, name))
			return 1;
	} while (*name++);
	return 0;
}

static uint64_t wildcards(void)
{
	const uint16_t *numbers = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < 3000; i++)
		for (size_t j = 0; j < ARRAY_SIZE(patterns); j++)
			sum += matches(patterns[j], pick_word(numbers[i])) * i;
	return sum;
}

const struct program control_programs[] = {
	{ "queens", fill_pool, queens, LEAST },
	{ "syntax-tree", grow_formula, syntax_tree, LEAST },
	{ "wildcards", fill_names, wildcards, LEAST },
	{ 0 },
};
