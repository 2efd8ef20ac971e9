/* SPDX-License-Identifier: MIT */
#ifndef LINUX_BITS_H
#define LINUX_BITS_H

#include <stdint.h>

static inline uint64_t bits_at(uint64_t value, unsigned int shift, unsigned int width)
{
	return (value >> shift) % (UINT64_C(1) << width);
}

/* Adds a value to a hash. */
static inline uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

#endif
