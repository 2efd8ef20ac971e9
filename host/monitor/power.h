/* SPDX-License-Identifier: MIT */
#ifndef MONITOR_POWER_H
#define MONITOR_POWER_H

#include "monitor/linux.h"

#define STACK_POINTER 1
#define LR_SAVE_OFFSET 16 /* in the frame of the caller */
#define MSR_PROBLEM_STATE (1u << 14)

/* How far a function has got with its prologue or its epilogue. */
struct power_frame {
	bool allocated; /* the stack pointer is its own, and not its caller's */
	bool returns_by_lr; /* as opposed to the address saved in its caller's frame */
};

struct power_frame power_frame_at(const struct view *view, uint64_t ip, uint64_t frame_size);
bool power_follows_call(const struct view *view, uint64_t address);

bool power_unwind(const struct view *view, struct control_sample *sample);

#endif
