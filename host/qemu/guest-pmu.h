/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The PMU that a guest sees, for any target, and the guest's accesses to its registers. */
#ifndef VPMU_QEMU_GUEST_PMU_H
#define VPMU_QEMU_GUEST_PMU_H

#include "qemu/pmu-trace.h"
#include "qemu/properties.h"

/* A target may have this as the first member of a larger struct. */
typedef struct GuestPMU {
	/* The target fills these two in. */
	CPUState *cpu;
	const VPMUProperties *properties;

	const struct vpmu_model *model;
	struct vpmu *pmu;
	struct vpmu_kvm_vcpu *kvm; /* which then owns the PMU; NULL under TCG */
	PMUTrace *trace; /* NULL while there is none */
	struct GuestPMU *sibling; /* that shares its registers, or NULL; under the BQL */
	VMChangeStateEntry *stop_handler;
	QLIST_ENTRY(GuestPMU) link;
} GuestPMU;

/* From the helper of an instruction with this @cost, which ends its block. */
enum vpmu_access guest_pmu_read(GuestPMU *guest, const struct vpmu_cost *cost,
				enum vpmu_space space, uint32_t address, uint64_t *value);
enum vpmu_access guest_pmu_write(GuestPMU *guest, const struct vpmu_cost *cost,
				 enum vpmu_space space, uint32_t address, uint64_t value);

#endif
