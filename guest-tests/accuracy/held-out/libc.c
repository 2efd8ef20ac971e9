// SPDX-License-Identifier: MIT
/* Programs that spend their time in the C library's routines for memory, strings and dates. */
#include <err.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tables.h"
#include "words.h"

#define ITEMS ((size_t)1024)

/* Takes an item out of an array, and puts it back at another place. */
static uint64_t shifting(void)
{
	static uint64_t items[ITEMS];
	const uint16_t *places = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < 4096; i += 2) {
		size_t from = places[i] % ITEMS, to = places[i + 1] % ITEMS;

		sum += items[from];
		memmove(items + from, items + from + 1, (ITEMS - 1 - from) * sizeof(*items));
		memmove(items + to + 1, items + to, (ITEMS - 1 - to) * sizeof(*items));
		items[to] = i;
	}
	return sum;
}

static int compare_words(const void *left, const void *right)
{
	return strcmp(left, right);
}

static void sort_vocabulary(void)
{
	fill_pool();
	fill_vocabulary();
	qsort(vocabulary, VOCABULARY, WORD_SIZE, compare_words);
}

static uint64_t dictionary(void)
{
	const uint16_t *numbers = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < 2500; i++) {
		const char *found = bsearch(vocabulary[numbers[i] % VOCABULARY], vocabulary,
					    VOCABULARY, WORD_SIZE, compare_words);

		sum += found - vocabulary[0];
	}
	return sum;
}

static regex_t expression;

static void compile_expression(void)
{
	fill_pool_with_words();
	if (regcomp(&expression, "(s|t)[a-z]*(ed|er|es) [a-m]+", REG_EXTENDED))
		errx(1, "cannot compile the regular expression");
}

static uint64_t search_lines(void)
{
	const char *text = next_window();
	char line[81] = "";
	uint64_t sum = 0;

	for (size_t i = 0; i < 400; i++) {
		regmatch_t match;

		memcpy(line, text + i * 80, 80);
		if (!regexec(&expression, line, 1, &match, 0))
			sum += match.rm_eo;
	}
	return sum;
}

/* A system's own zone could have leap seconds. */
static void choose_zone(void)
{
	fill_pool();
	if (setenv("TZ", "UTC0", 1))
		err(1, "setenv");
}

static uint64_t dates(void)
{
	const uint32_t *seconds = next_window();
	uint64_t sum = 0;

	for (size_t i = 0; i < 1500; i++) {
		time_t time = seconds[i];
		struct tm date;
		char text[40];

		sum += strftime(text, sizeof(text), "%a, %d %B %Y %H:%M:%S",
				gmtime_r(&time, &date));
		sum += text[6];
	}
	return sum;
}

const struct program libc_programs[] = {
	{ "memmove", fill_pool, shifting, LEAST },
	{ "strcmp", sort_vocabulary, dictionary, LEAST },
	{ "regexec", compile_expression, search_lines, LEAST },
	{ "strftime", choose_zone, dates, LEAST },
	{ 0 },
};
