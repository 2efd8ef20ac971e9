/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that the common code knows of an architecture. Each target's folder fills one of these in. */
#ifndef VPMU_QEMU_TARGET_H
#define VPMU_QEMU_TARGET_H

#include "qemu/guest-pmu.h"

#include <vpmu/model.h>
#include <vpmu/recording.h>

typedef struct VPMUTarget {
	enum vpmu_architecture architecture;
	TCGTarget tcg;

	/* NULL if the CPU has no PMU of ours. */
	GuestPMU *(*pmu_of)(CPUState *cpu);
	/* Under TCG, with the BQL: the PMU raises its interrupt. */
	void (*interrupt)(GuestPMU *guest);
	/* Under TCG: a reset or a load has changed the PMU's registers. */
	void (*restored)(GuestPMU *guest);

	/* Fills in the callbacks that reach a vCPU's registers and memory, which get a CPUState. */
	void (*configure_monitor)(struct vpmu_monitor_config *config);
	void (*map_doorbell)(MemoryRegion *doorbell, uint16_t port);

	/* The rest is optional. */

	/* NULL unless the CPU runs under KVM, and it or the host counts. */
	struct vpmu_kvm_vcpu *(*kvm_of)(CPUState *cpu);
	const struct vpmu_recorder *recorder; /* whose callbacks get a GuestPMU */
	/* Whether a counter can count its whole core. If not, the threads are spared a lock. */
	bool (*counts_whole_core)(const struct vpmu_model *model);

	/* For registers that the target keeps beside the PMU. The subsections get the GuestPMU. */
	void (*reset)(GuestPMU *guest);
	const VMStateDescription *const *subsections;

	/* As in machine-hooks.h. */
	bool (*intercept_reset)(void);
	bool (*intercept_cpu_shutdown)(CPUState *cpu);
	int (*run_kvm_vcpu)(CPUState *cpu);
	bool (*allows_kvm_debugger)(void);
} VPMUTarget;

/* A QEMU program has one target, which registers itself with type_init(). */
void vpmu_target_register(const VPMUTarget *target);
const VPMUTarget *vpmu_target(void);

/* Finds one of this target's models. Lists them and exits if @name is "help". */
const struct vpmu_model *vpmu_target_find_model(const char *name, Error **errp);

#endif
