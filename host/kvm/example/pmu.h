/* SPDX-License-Identifier: MIT */
#ifndef EXAMPLE_PMU_H
#define EXAMPLE_PMU_H

#include <vpmu/kvm.h>

#include "machine.h"

/* Gives a new machine its vCPU, with the PMU of that name. Exits on errors. */
struct vpmu_kvm_vcpu *add_vcpu_with_pmu(struct machine *machine, const char *name);

/* Runs the guest until an exit that is not the PMU's. */
void run_with_pmu(struct machine *machine, struct vpmu_kvm_vcpu *vcpu);

#endif
