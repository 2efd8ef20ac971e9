/* SPDX-License-Identifier: MIT */
/* Call chains from a copy of a stack: by a file's unwinding tables, or else by frame pointers. */
#ifndef PROFILE_UNWIND_H
#define PROFILE_UNWIND_H

#include "arch/architecture.h"
#include "profile/code.h"

struct stack_copy {
	uint64_t ip;
	const uint64_t *general; /* in the order of their encoding; then any link register */
	const struct calling_convention *convention;
	uint64_t address;
	const uint8_t *bytes;
	size_t size;
};

/*
 * Adds the copy's own address to the sample, and then its callers'. Each of those is the last byte
 * of the call, which unlike the return address is sure to lie within the caller.
 */
void unwind(const struct code *code, uint32_t pid, const struct stack_copy *stack,
	    struct sample *sample);

#endif
