/* SPDX-License-Identifier: MIT */
/*
 * Linux on POWER has no unwinding tables, and the back chain does not say whether the innermost
 * function has a frame. What that function goes on to do does.
 */
#ifndef ARCH_POWER_FRAME_H
#define ARCH_POWER_FRAME_H

#include "linux/view.h"

#define LR_SAVE_OFFSET 16 /* in the frame of the caller */

/* How far a function has got with its prologue or its epilogue. */
struct power_frame {
	bool allocated; /* the stack pointer is its own, and not its caller's */
	bool returns_by_lr; /* as opposed to the address saved in its caller's frame */
};

struct power_frame power_frame_at(const struct view *view, uint64_t ip, uint64_t frame_size);
bool power_follows_call(const struct view *view, uint64_t address);

#endif
