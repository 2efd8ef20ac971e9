// SPDX-License-Identifier: MIT
#include <asm/debugreg.h>
#include <string.h>

#include "kvm/breakpoints.h"

#define ALL_FOUR ((1u << BREAKPOINTS) - 1)

unsigned int enabled_in(uint64_t dr7)
{
	unsigned int enabled = 0;

	for (unsigned int i = 0; i < BREAKPOINTS; i++)
		enabled |= (field(dr7, i * DR_ENABLE_SIZE, DR_ENABLE_SIZE) != 0) << i;
	return enabled;
}

/* A guest that counts nothing may have all four, and its RDPMC then faults. */
static unsigned int guests_registers(struct breakpoints *breakpoints)
{
	unsigned int enabled = enabled_in(breakpoints->guests.dr7);

	breakpoints->displaced =
		enabled == ALL_FOUR && (breakpoints->displaced || breakpoints->counting);
	if (!breakpoints->displaced)
		return enabled;
	if (!breakpoints->told_of_displacing)
		guest_spoil(
			breakpoints->guest,
			"the guest's fourth hardware breakpoint or watchpoint does not fire, as RDPMC needs a debug register while the guest counts; set at most three");
	breakpoints->told_of_displacing = true;
	return ALL_FOUR >> 1;
}

static uint64_t fill_registers(struct breakpoints *breakpoints)
{
	const struct kvm_debugregs *guests = &breakpoints->guests;
	unsigned int taken = guests_registers(breakpoints), next = 0;
	uint64_t dr7 = DR7_ALWAYS_SET | DR7_GENERAL_DETECT;

	for (unsigned int i = 0; i < BREAKPOINTS; i++) {
		unsigned int shift = DR_CONTROL_SHIFT + i * DR_CONTROL_SIZE;
		uint64_t condition =
			taken >> i & 1 ? field(guests->dr7, shift, DR_CONTROL_SIZE) : 0;
		bool on_code = !(condition & DR_RW_READ);

		if (on_code && breakpoints->stepping)
			continue;
		if (taken >> i & 1) {
			breakpoints->addresses[i] = guests->db[i];
			*(on_code ? &breakpoints->guests_on_code : &breakpoints->guests_on_data) |=
				1u << i;
		} else if (next < breakpoints->wanted_count) {
			breakpoints->addresses[i] = breakpoints->wanted[next++];
			breakpoints->ours |= 1u << i;
		} else {
			continue;
		}
		dr7 |= condition << shift | (uint64_t)DR_GLOBAL_ENABLE << (i * DR_ENABLE_SIZE);
	}
	return dr7;
}

void breakpoints_load(struct breakpoints *breakpoints, uint32_t extra_control)
{
	struct kvm_guest_debug debug = { .control = extra_control };

	breakpoints->ours = breakpoints->guests_on_code = breakpoints->guests_on_data = 0;
	memset(breakpoints->addresses, 0, sizeof(breakpoints->addresses));
	if (breakpoints->wanted_count) {
		debug.control |= KVM_GUESTDBG_ENABLE | KVM_GUESTDBG_USE_HW_BP;
		debug.arch.debugreg[DR_CONTROL] = fill_registers(breakpoints);
		memcpy(debug.arch.debugreg, breakpoints->addresses, sizeof(breakpoints->addresses));
	}
	if (breakpoints->stepping)
		debug.control |= KVM_GUESTDBG_SINGLESTEP | KVM_GUESTDBG_BLOCKIRQ;
	/* KVM notes where a step starts. */
	if (breakpoints->stepping || extra_control)
		guest_flush_regs(breakpoints->guest);
	guest_ioctl(breakpoints->guest, KVM_SET_GUEST_DEBUG, &debug);
}

void breakpoints_want(struct breakpoints *breakpoints, const uint64_t *addresses,
		      unsigned int count)
{
	/* Until now the guest had the real ones. */
	if (count && !breakpoints->wanted_count)
		guest_ioctl(breakpoints->guest, KVM_GET_DEBUGREGS, &breakpoints->guests);
	breakpoints->wanted_count = count < BREAKPOINTS ? count : BREAKPOINTS;
	for (unsigned int i = 0; i < breakpoints->wanted_count; i++)
		breakpoints->wanted[i] = addresses[i];
	breakpoints->stepping &= count > 0;
	breakpoints_load(breakpoints, 0);
}

void breakpoints_set_counting(struct breakpoints *breakpoints, bool counting)
{
	breakpoints->counting = counting;
	if (counting && breakpoints->wanted_count && !breakpoints->ours && !breakpoints->stepping)
		breakpoints_load(breakpoints, 0);
}

/* An INIT clears them unseen, which does no harm. An address outlasts its breakpoint. */
static bool has_new_breakpoint(const struct kvm_debugregs *old, const struct kvm_debugregs *now)
{
	for (unsigned int i = 0; i < BREAKPOINTS; i++) {
		if (now->db[i] && now->db[i] != old->db[i])
			return true;
	}
	return enabled_in(now->dr7) & ~enabled_in(old->dr7);
}

bool breakpoints_fetch(struct breakpoints *breakpoints)
{
	struct kvm_debugregs old = breakpoints->guests;

	if (!guest_ioctl(breakpoints->guest, KVM_GET_DEBUGREGS, &breakpoints->guests))
		return false;
	if (has_new_breakpoint(&old, &breakpoints->guests) && !breakpoints->told_of_missing) {
		breakpoints->told_of_missing = true;
		guest_spoil(
			breakpoints->guest,
			"a hardware breakpoint or watchpoint of the guest's may not have fired, as this KVM did not show it being set; debug without the PMU, or with TCG");
	}
	return true;
}

void breakpoints_store(struct breakpoints *breakpoints, uint32_t extra_control)
{
	if (guest_ioctl(breakpoints->guest, KVM_SET_DEBUGREGS, &breakpoints->guests))
		breakpoints_load(breakpoints, extra_control);
}
