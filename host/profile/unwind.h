/* SPDX-License-Identifier: MIT */
/* Call chains from copies of stacks: by a file's unwinding tables, or else by frame pointers. */
#ifndef PROFILE_UNWIND_H
#define PROFILE_UNWIND_H

#include "profile/profile.h"
#include "profile/unwinder.h"

/*
 * Adds to @sample the address from which @raw goes on, and then its callers'. Each of those is the
 * last byte of the call, which unlike the return address is sure to lie within the caller.
 */
void unwind(const struct code *code, uint32_t pid, const struct control_sample *raw,
	    const struct calling_convention *rules, struct sample *sample);

#endif
