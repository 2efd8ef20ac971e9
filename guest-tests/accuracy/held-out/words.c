// SPDX-License-Identifier: MIT
/* Made-up words, for the programs that work on text. */
#include "../programs.h"
#include "words.h"

char vocabulary[VOCABULARY][WORD_SIZE];

void fill_vocabulary(void)
{
	static const char letters[] = "aaabccddeeeeefghhiiijkllmnnnooopqrrrssstttuuvwxyz";

	for (size_t i = 0; i < VOCABULARY; i++) {
		size_t length = 3 + random_number() % 6;

		length += random_number() % 5;
		for (size_t j = 0; j < length; j++)
			vocabulary[i][j] = letters[random_number() % (sizeof(letters) - 1)];
	}
}

void fill_pool_with_words(void)
{
	const char *word = "";

	fill_vocabulary();
	pool = allocate(POOL_SIZE);
	for (size_t i = 0; i < POOL_SIZE; i++) {
		pool[i] = *word ? *word : ' ';
		word = *word ? word + 1 : pick_word(random_number());
	}
	for (size_t end = WINDOW; end <= POOL_SIZE; end += WINDOW)
		pool[end - 1] = 0;
}
