/* SPDX-License-Identifier: MIT */
/*
 * The RDPMC trap. KVM has no exit for that instruction, but raises #GP while its own PMU is off.
 * A hardware breakpoint on the guest's #GP handler brings the vCPU to us.
 */
#ifndef KVM_TRAP_H
#define KVM_TRAP_H

#include "kvm/guest.h"

#define BREAKPOINTS 4

struct trap {
	struct guest *guest;

	/* Carries out an RDPMC that its privilege allows. Returns false for a #GP. */
	bool (*rdpmc)(void *opaque, uint32_t index, unsigned int ring, uint64_t *value);
	void *opaque;

	/* Earlier ones stay too, for a guest that goes back to an IDT without our noticing. */
	uint64_t handlers[BREAKPOINTS];
	unsigned int handler_count;
	bool stepping; /* over a handler's first instruction */
	unsigned int retries; /* of an instruction that could not be read */
};

/* Puts a breakpoint on the handler that the IDT now names. */
void trap_follow_idt(struct trap *trap);

/* Takes the breakpoints away. */
void trap_remove(struct trap *trap);

/* For KVM_EXIT_DEBUG. */
void trap_handle_exit(struct trap *trap);

#endif
