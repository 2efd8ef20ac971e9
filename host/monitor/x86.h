/* SPDX-License-Identifier: MIT */
#ifndef MONITOR_X86_H
#define MONITOR_X86_H

#include "monitor/linux.h"

enum x86_register {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15
};

uint64_t x86_stack_owner(const struct view *view);
void x86_unwind(const struct view *view, struct control_sample *sample);

#endif
