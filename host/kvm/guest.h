/* SPDX-License-Identifier: MIT */
/* A stopped vCPU's registers, and memory as it sees it. Nothing that they hold is trusted. */
#ifndef KVM_GUEST_H
#define KVM_GUEST_H

#include <vpmu/kvm.h>

#include "kvm/paging.h"

#define VECTOR_GP 13

struct guest {
	struct vpmu_kvm_vcpu_config config;
	bool failed; /* KVM refused a request */
	struct kvm_sregs sregs; /* as of the last guest_fetch() */
};

struct gate {
	uint16_t selector;
	uint64_t handler; /* a linear address */
};

/* An ioctl on the vCPU. The first that fails is logged. */
#define guest_ioctl(guest, request, argument) guest_request(guest, request, #request, argument)
bool guest_request(struct guest *guest, unsigned long request, const char *name, void *argument);
void guest_fail(struct guest *guest, const char *request);

/* Everything below works on the system registers that this fetches. */
bool guest_fetch(struct guest *guest);

static inline bool guest_in_long_mode(const struct guest *guest)
{
	return guest->sregs.efer & EFER_LMA;
}

bool guest_is_canonical(const struct guest *guest, uint64_t linear);

/* Ignores page permissions. Fails if any of it is not mapped, or not memory. */
bool guest_read(const struct guest *guest, uint64_t linear, void *data, size_t size);

/* Reads a code or data segment that is present from the GDT or the LDT. */
bool guest_segment(const struct guest *guest, uint16_t selector, struct kvm_segment *segment);

/* Fails unless #GP has a 32-bit or 64-bit interrupt or trap gate. */
bool guest_gp_gate(const struct guest *guest, struct gate *gate);

#endif
