// SPDX-License-Identifier: MIT
/* Programs before and after a change to where their data is, or to when it is fetched. */
#include <err.h>
#include <stdlib.h>

#include "tables.h"

#define ACCOUNTS (128 * MIB / sizeof(struct account))
#define TRANSFERS ((size_t)6000)
#define AHEAD 16
#define CELLS ((size_t)256)
#define ROWS ((size_t)256)
#define COLUMNS ((size_t)512)
#define PADDING 16
#define PRODUCTS ((size_t)524288)

static struct account {
	uint64_t balance, fees, history[6];
} * accounts;
static uint32_t transfers[TRANSFERS + AHEAD];

static void open_accounts(void)
{
	accounts = allocate_huge(ACCOUNTS * sizeof(*accounts));
	for (size_t i = 0; i < ACCOUNTS; i++)
		accounts[i].balance = random_number();
}

static void draw_transfers(void)
{
	for (size_t i = 0; i < TRANSFERS; i++)
		transfers[i] = random_number() % ACCOUNTS;
}

static uint64_t book(struct account *account, uint64_t amount)
{
	if (account->balance % 8 == 0)
		account->fees += amount / 100;
	account->history[account->balance % 6] = amount;
	return account->balance += amount;
}

static uint64_t book_on_demand(void)
{
	uint64_t sum = 0;

	draw_transfers();
	for (size_t i = 0; i < TRANSFERS; i++)
		sum += book(&accounts[transfers[i]], i);
	return sum;
}

static uint64_t book_with_prefetch(void)
{
	uint64_t sum = 0;

	draw_transfers();
	for (size_t i = 0; i < TRANSFERS; i++) {
		__builtin_prefetch(&accounts[transfers[i + AHEAD]], 1);
		sum += book(&accounts[transfers[i]], i);
	}
	return sum;
}

struct cell {
	struct cell *next;
	size_t length;
	uint8_t bytes[];
};

static uint8_t *arena;

static void allocate_arena(void)
{
	fill_pool();
	arena = allocate(CELLS * (sizeof(struct cell) + 32));
}

static struct cell *prepend(struct cell *list, struct cell *cell, size_t length)
{
	cell->next = list;
	cell->length = length;
	cell->bytes[length - 1] = length;
	return cell;
}

static noinline uint64_t weigh(const struct cell *list)
{
	uint64_t sum = 0;

	for (; list; list = list->next)
		sum += list->bytes[list->length - 1];
	return sum;
}

/* Each request builds a list, uses it and drops it. */
static uint64_t cells_from_heap(void)
{
	const uint8_t *lengths = next_window();
	uint64_t sum = 0;

	for (size_t request = 0; request < WINDOW / CELLS; request++) {
		struct cell *list = NULL;

		for (size_t i = 0; i < CELLS; i++) {
			size_t length = 1 + *lengths++ % 32;
			struct cell *cell = malloc(sizeof(*cell) + length);

			if (!cell)
				err(1, "malloc");
			list = prepend(list, cell, length);
		}
		sum += weigh(list);
		for (struct cell *next; list; list = next) {
			next = list->next;
			free(list);
		}
	}
	return sum;
}

static uint64_t cells_from_arena(void)
{
	const uint8_t *lengths = next_window();
	uint64_t sum = 0;

	for (size_t request = 0; request < WINDOW / CELLS; request++) {
		struct cell *list = NULL;
		uint8_t *unused = arena;

		for (size_t i = 0; i < CELLS; i++) {
			size_t length = 1 + *lengths++ % 32;

			list = prepend(list, (struct cell *)unused, length);
			unused += (sizeof(*list) + length + 7) & ~7UL;
		}
		sum += weigh(list);
	}
	return sum;
}

static uint32_t *tight, *padded;

static void fill_images(void)
{
	tight = allocate_huge(ROWS * COLUMNS * sizeof(*tight));
	padded = allocate_huge(ROWS * (COLUMNS + PADDING) * sizeof(*padded));
	for (size_t y = 0; y < ROWS; y++)
		for (size_t x = 0; x < COLUMNS; x++)
			tight[y * COLUMNS + x] = padded[y * (COLUMNS + PADDING) + x] =
				random_number();
}

/* With a pitch that is a power of two, the lines of a column fall in few sets. */
static noinline uint64_t hash_columns(const uint32_t *image, size_t pitch)
{
	uint64_t sum = 0;

	for (size_t x = 0; x < COLUMNS; x++) {
		uint32_t hash = 0;

		for (size_t y = 0; y < ROWS; y++)
			hash = hash * 3 + image[y * pitch + x];
		sum += hash;
	}
	return sum;
}

static uint64_t tight_rows(void)
{
	return hash_columns(tight, COLUMNS);
}

static uint64_t padded_rows(void)
{
	return hash_columns(padded, COLUMNS + PADDING);
}

static uint64_t *wide_prices;
static uint8_t *narrow_prices;

/* The wide table lives in L3, and the narrow one is an eighth of its size. */
static void fill_prices(void)
{
	fill_pool();
	wide_prices = allocate_huge(PRODUCTS * sizeof(*wide_prices));
	narrow_prices = allocate_huge(PRODUCTS * sizeof(*narrow_prices));
	for (size_t i = 0; i < PRODUCTS; i++)
		wide_prices[i] = narrow_prices[i] = random_number();
}

static uint64_t wide_entries(void)
{
	uint64_t sum = 0;

	for (int batch = 0; batch < 12; batch++) {
		const uint32_t *sales = next_window();

		for (size_t i = 0; i < WINDOW / sizeof(*sales); i++)
			sum += wide_prices[sales[i] % PRODUCTS] * (sales[i] >> 28);
	}
	return sum;
}

static uint64_t narrow_entries(void)
{
	uint64_t sum = 0;

	for (int batch = 0; batch < 12; batch++) {
		const uint32_t *sales = next_window();

		for (size_t i = 0; i < WINDOW / sizeof(*sales); i++)
			sum += (uint64_t)narrow_prices[sales[i] % PRODUCTS] * (sales[i] >> 28);
	}
	return sum;
}

const struct pair layout_pairs[] = {
	{ "prefetching", open_accounts, book_on_demand, book_with_prefetch, MEDIAN },
	{ "arena", allocate_arena, cells_from_heap, cells_from_arena, LEAST },
	{ "padding", fill_images, tight_rows, padded_rows, MEDIAN },
	{ "narrow-types", fill_prices, wide_entries, narrow_entries, MEDIAN },
	{ 0 },
};
