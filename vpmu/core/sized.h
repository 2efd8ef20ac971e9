/* SPDX-License-Identifier: MIT */
/* The API's structs that start with their own size, and grow only at the end. */
#ifndef VPMU_CORE_SIZED_H
#define VPMU_CORE_SIZED_H

#include <string.h>

#include "core/error.h"

#define END_OF(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))
#define FIRST_SOURCE_OPS_SIZE END_OF(struct vpmu_source_ops, disarm)

/* Copies a caller's struct into a zeroed one. @last was its last member when it first appeared. */
#define ADOPT(ours, theirs, last, error) \
	adopt(ours, sizeof(*(ours)), theirs, END_OF(__typeof__(*(ours)), last), error)

/* A newer caller's struct is fine as long as it asks for nothing that is unknown here. */
static inline bool adopt(void *ours, size_t size, const void *theirs, size_t least,
			 struct vpmu_error *error)
{
	uint32_t their_size = *(const uint32_t *)theirs;

	if (their_size < least)
		return refuse(error, "a struct's size member is too small");
	for (size_t i = size; i < their_size; i++) {
		if (((const unsigned char *)theirs)[i])
			return refuse(error, "a struct asks for what needs a newer libvpmu");
	}
	memcpy(ours, theirs, their_size < size ? their_size : size);
	return true;
}

/* Fills in a caller's struct of either age. What is unknown here reads as 0. */
static inline void hand_back(void *theirs, uint32_t their_size, const void *ours, size_t our_size)
{
	memset(theirs, 0, their_size);
	memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
}

#endif
