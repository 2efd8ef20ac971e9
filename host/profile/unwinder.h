/* SPDX-License-Identifier: MIT */
/* The registers of one frame, on the way up copies of a thread's stacks. */
#ifndef PROFILE_UNWINDER_H
#define PROFILE_UNWINDER_H

#include "arch/architecture.h"
#include "monitor/protocol.h"

struct unwinder {
	const struct control_sample *sample; /* whose stacks must all be there */
	const struct calling_convention *rules;
	uint64_t values[MAX_DWARF_REGISTERS];
	bool known[MAX_DWARF_REGISTERS];
	uint64_t ip;
	bool interrupted; /* so that @ip is no return address */
	bool switched; /* the last step may have gone to another stack */
	bool has_scheduled; /* Go's scheduler is among the callees */
	uint64_t cfa;
};

struct unwinder unwinder_start(const struct control_sample *sample,
			       const struct calling_convention *rules);

/* These fail for what is not known. */
bool unwinder_load(const struct unwinder *state, uint64_t address, uint64_t *value);
bool unwinder_value(const struct unwinder *state, uint64_t number, uint64_t *value);

/* Forgets all registers but the frame pointer. The instruction pointer has been set. */
void unwinder_enter_caller(struct unwinder *state, uint64_t sp);

/* To the caller of a function that has no table. Like all steps, it returns false at the end. */
bool unwinder_follow_chain(struct unwinder *state);

#endif
