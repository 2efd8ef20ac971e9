/* SPDX-License-Identifier: MIT */
/*
 * Rows of numbers, packed small. Each number is kept as its difference from the one above it, with
 * the sign in the lowest bit, in LEB128. Above the first row there are zeros.
 */
#ifndef BASE_ROWS_H
#define BASE_ROWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_PACKED_NUMBER 10

static inline uint8_t *pack_number(uint8_t *at, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*at++ = (uint8_t)number | 0x80;
	*at++ = (uint8_t)number;
	return at;
}

/* Returns the end of what it wrote. The row takes the place of the one @above. */
static inline uint8_t *pack_row(uint8_t *at, uint64_t *above, const uint64_t *row, size_t width)
{
	for (size_t i = 0; i < width; i++) {
		uint64_t change = row[i] - above[i];

		at = pack_number(at, change << 1 ^ -(change >> 63));
		above[i] = row[i];
	}
	return at;
}

/* Turns a row into the next, and advances *@at. Returns false unless all of that is there. */
static inline bool unpack_row(const uint8_t **at, const uint8_t *end, uint64_t *row, size_t width)
{
	for (size_t i = 0; i < width; i++) {
		uint64_t number = 0;
		uint8_t byte = 0x80;

		for (unsigned int shift = 0; byte & 0x80; shift += 7) {
			if (*at == end || shift >= 64)
				return false;
			byte = *(*at)++;
			number |= (uint64_t)(byte & 0x7f) << shift;
		}
		row[i] += number >> 1 ^ -(number & 1);
	}
	return true;
}

#endif
