/* SPDX-License-Identifier: MIT */
/*
 * The RDPMC trap. KVM has no exit for that instruction, but raises #GP while its own PMU is off.
 * A hardware breakpoint on the guest's #GP handler brings the vCPU to us.
 */
#ifndef KVM_TRAP_H
#define KVM_TRAP_H

#include "kvm/breakpoints.h"

/* What the host does with a guest's INT1 while we have a breakpoint. */
enum int1_way {
	INT1_EXITS_AFTER,
	INT1_EXITS_BEFORE, /* Intel's */
	INT1_DOES_NOT_EXIT, /* AMD's */
};

struct trap {
	struct guest *guest;
	struct breakpoints breakpoints;
	enum int1_way int1_way;

	/* Answers an RDPMC that its privilege allows. Returns false for a #GP. */
	bool (*rdpmc)(void *opaque, uint32_t index, unsigned int ring, uint64_t *value);
	/* After each instruction that the trap has carried out. */
	void (*retired)(void *opaque, unsigned int ring);
	void *opaque;

	/* Earlier ones stay too, for a guest that goes back to an IDT without our noticing. */
	uint64_t handlers[BREAKPOINTS];
	unsigned int handler_count;
	uint64_t debug_handler; /* if it needs a breakpoint; or 0 */
	bool steps_itself; /* the guest, as we step over an instruction */
	unsigned int retries; /* of an instruction that could not be read */
};

/* Puts a breakpoint on the handler that the IDT now names. */
void trap_follow_idt(struct trap *trap);

/* The same, but trusting nothing that it remembers, of the IDT or of the debug registers. */
void trap_review(struct trap *trap);

/* Takes the breakpoints away. */
void trap_remove(struct trap *trap);

/* For any other exit. KVM reports no step over some instructions that exit to user space. */
void trap_abandon_step(struct trap *trap);

/* For KVM_EXIT_DEBUG. */
void trap_handle_exit(struct trap *trap);

#endif
