/* SPDX-License-Identifier: MIT */
/* Made-up words, for the programs that work on text. */
#ifndef ACCURACY_HELD_OUT_WORDS_H
#define ACCURACY_HELD_OUT_WORDS_H

#include <stdint.h>

#define VOCABULARY 4096
#define WORD_SIZE 16

/* Words of 3 to 12 small letters. A few occur twice. */
extern char vocabulary[VOCABULARY][WORD_SIZE];
void fill_vocabulary(void);

/* Turns a random number into a word. As in a language, some are far more common than others. */
static inline const char *pick_word(uint16_t number)
{
	return vocabulary[number % VOCABULARY >> number / VOCABULARY / 2];
}

/* Fills the vocabulary, and then the pool with words and spaces. Each window ends with a 0. */
void fill_pool_with_words(void);

#endif
