/* SPDX-License-Identifier: MIT */
/* A stopped vCPU's registers, and memory as it sees it. Nothing that they hold is trusted. */
#ifndef KVM_GUEST_H
#define KVM_GUEST_H

#include <vpmu/kvm.h>

#include "kvm/paging.h"

#define VECTOR_DB 1
#define VECTOR_GP 13

struct guest {
	struct vpmu_kvm_vcpu_config config;
	bool failed; /* it must not run on, as the log says */
	struct kvm_sregs sregs; /* as of the last guest_fetch() */
	bool sregs_came_with_exit, sregs_were_fetched;

	/* Where the IDT's page was last found. A walk to it costs as much as half an exit. */
	struct {
		bool known;
		uint64_t linear, physical, cr0, efer;
	} idt_page;
};

struct gate {
	uint16_t selector;
	uint64_t handler; /* a linear address */
};

/* An ioctl on the vCPU. The first that fails is logged. */
#define guest_ioctl(guest, request, argument) guest_request(guest, request, #request, argument)
bool guest_request(struct guest *guest, unsigned long request, const char *name, void *argument);
void guest_fail(struct guest *guest, const char *request);

/* Says that the guest has been misled. Unless the VMM takes note of that, the guest fails. */
void guest_spoil(void *guest, const char *line);

/* The general registers come with each exit, and changes to them go with the next entry. */
static inline const struct kvm_regs *guest_regs(const struct guest *guest)
{
	return &guest->config.run->s.regs.regs;
}

static inline struct kvm_regs *guest_change_regs(const struct guest *guest)
{
	guest->config.run->kvm_dirty_regs |= KVM_SYNC_X86_REGS;
	return &guest->config.run->s.regs.regs;
}

/* Makes those changes now. Setting the registers would drop an exception that was queued first. */
void guest_flush_regs(struct guest *guest);

/* Everything below works on the system registers that this fetches. */
bool guest_fetch(struct guest *guest);

static inline bool guest_in_long_mode(const struct guest *guest)
{
	return guest->sregs.efer & EFER_LMA;
}

bool guest_is_canonical(const struct guest *guest, uint64_t linear);

/* Ignores page permissions. Fails if any of it is not mapped, or not memory. */
bool guest_read(const struct guest *guest, uint64_t linear, void *data, size_t size);
/* The same, but returns how much it could read. */
size_t guest_read_some(const struct guest *guest, uint64_t linear, void *data, size_t size);

/* Reads a code or data segment that is present from the GDT or the LDT. */
bool guest_segment(const struct guest *guest, uint16_t selector, struct kvm_segment *segment);

/* Fails unless the vector has a 32-bit or 64-bit interrupt or trap gate. */
bool guest_gate(struct guest *guest, unsigned int vector, struct gate *gate);

#endif
