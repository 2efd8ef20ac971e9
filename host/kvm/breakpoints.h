/* SPDX-License-Identifier: MIT */
/*
 * Shares the debug registers between the front end and the guest. While the front end has a
 * breakpoint, KVM keeps what the guest writes to them out of the CPU. So DR7's general detect bit
 * is set, which brings each such move to us, and the guest's breakpoints are loaded beside ours.
 */
#ifndef KVM_BREAKPOINTS_H
#define KVM_BREAKPOINTS_H

#include "kvm/guest.h"

#define BREAKPOINTS 4
#define DR6_GENERAL_DETECT 0x2000u
#define DR7_ALWAYS_SET 0x400u
#define DR7_GENERAL_DETECT 0x2000u

struct breakpoints {
	struct guest *guest;

	/* The addresses at which the front end wants to stop, from the most needed. */
	uint64_t wanted[BREAKPOINTS];
	unsigned int wanted_count;

	struct kvm_debugregs guests; /* as last seen; valid while we want any */
	bool counting; /* so the first that we want must be loaded */
	bool displaced; /* the guest's DR3, until it stops using all four */
	bool stepping; /* over one instruction, with no breakpoint on code */
	bool told_of_displacing, told_of_missing;

	/* What is loaded, with a bit for each register. */
	unsigned int ours, guests_on_code, guests_on_data;
	uint64_t addresses[BREAKPOINTS];
};

void breakpoints_want(struct breakpoints *breakpoints, const uint64_t *addresses,
		      unsigned int count);
void breakpoints_set_counting(struct breakpoints *breakpoints, bool counting);

/* @extra_control is for KVM_SET_GUEST_DEBUG. */
void breakpoints_load(struct breakpoints *breakpoints, uint32_t extra_control);

/* Brings @guests up to date, and says so if the guest set a breakpoint that we did not see. */
bool breakpoints_fetch(struct breakpoints *breakpoints);
/* After a change to @guests. */
void breakpoints_store(struct breakpoints *breakpoints, uint32_t extra_control);

/* A bit for each register that a value of DR7 enables. */
unsigned int enabled_in(uint64_t dr7);

#endif
