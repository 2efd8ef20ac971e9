/* SPDX-License-Identifier: MIT */
/* Does for the guest what its CPU would have, had the front end not taken the debug exceptions. */
#ifndef KVM_DEBUG_H
#define KVM_DEBUG_H

#include "kvm/breakpoints.h"

/* @causes are bits of DR6. */
void debug_raise(struct breakpoints *breakpoints, uint64_t causes);

/* The registers are those after an instruction, but for RIP. Ends it, with any single step. */
void debug_retire(struct breakpoints *breakpoints, uint64_t next_rip);

/* At a move to or from a debug register. Returns whether that has retired. */
bool debug_move(struct breakpoints *breakpoints);

/* At a debug exit with no cause, where KVM has left the vCPU before an INT1. */
void debug_finish_int1(struct breakpoints *breakpoints);

#endif
