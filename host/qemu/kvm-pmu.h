/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What realizing a CPU involves under KVM. The PMU itself is made on the vCPU's thread. */
#ifndef VPMU_KVM_PMU_H
#define VPMU_KVM_PMU_H

#include "kvm-hooks.h"
#include "x86-pmu.h"

/* For a CPU with a PMU of ours: checks its options, and for the first, sets the VM up. */
bool kvm_vpmu_prepare(X86CPU *cpu, const struct vpmu_model *model, Error **errp);

/* For a CPU without: fails if the rest of the machine expects one. */
bool kvm_vpmu_check_absence(Error **errp);

#endif
