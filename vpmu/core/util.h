/* SPDX-License-Identifier: MIT */
#ifndef VPMU_CORE_UTIL_H
#define VPMU_CORE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (UINT64_C(1) << (n))
#define KIB(n) ((n)*1024u)
#define MIB(n) (KIB(n) * 1024u)
/* For @n up to 64. */
#define LOW_BITS(n) (((uint64_t)((n) < 64) << (n) % 64) - 1)

/* Visits the set bits of @mask from the lowest up. */
#define for_each_bit(bit, mask)                                                   \
	for (uint64_t bit##_left = (mask), (bit) = 0;                             \
	     bit##_left && ((bit) = (uint64_t)__builtin_ctzll(bit##_left), true); \
	     bit##_left &= bit##_left - 1)

static inline uint64_t bits_if(bool condition, uint64_t bits)
{
	return condition ? bits : 0;
}

/* ASCII only, whatever the locale. */
static inline bool same_letter(char a, char b)
{
	return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

static inline bool same_name(const char *a, const char *b)
{
	for (; *a && same_letter(*a, *b); a++)
		b++;
	return !*a && !*b;
}

#endif
