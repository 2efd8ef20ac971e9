// SPDX-License-Identifier: MIT
/* The functions that even a freestanding compiler expects. */
#include "kernel.h"

void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ((const char *)from)[i];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((unsigned char *)to)[i] = byte;
	return to;
}
