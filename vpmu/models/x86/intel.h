/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_INTEL_H
#define VPMU_MODELS_X86_INTEL_H

#include "models/x86/intel-registers.h"
#include "models/x86/offcore.h"

extern const struct family intel_family;

/* Finds the PMU's bits cleared, and sets those that apply. */
void intel_fill_cpuid(const struct vpmu *pmu, uint32_t leaf, struct vpmu_cpuid *cpuid);

#endif
