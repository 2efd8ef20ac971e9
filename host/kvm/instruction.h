/* SPDX-License-Identifier: MIT */
/* The few instructions that the front end carries out for a guest. */
#ifndef KVM_INSTRUCTION_H
#define KVM_INSTRUCTION_H

#include "kvm/guest.h"

#define MAX_INSTRUCTION_BYTES 15

enum operation {
	OPERATION_OTHER,
	OPERATION_UNREADABLE, /* it is no longer mapped, or was never in memory */
	OPERATION_RDPMC,
	OPERATION_INT1,
	OPERATION_MOVE_FROM_DEBUG,
	OPERATION_MOVE_TO_DEBUG,
};

struct instruction {
	enum operation operation;
	uint64_t next_rip;
	unsigned int debug_register, general_register; /* of a move, as they are encoded */
};

struct instruction instruction_at(const struct guest *guest, const struct kvm_segment *cs,
				  uint64_t rip);

#endif
