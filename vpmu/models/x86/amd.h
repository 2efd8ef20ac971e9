/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_AMD_H
#define VPMU_MODELS_X86_AMD_H

#include "models/x86/common.h"

#define AMD_PERFCTR_CORE (1u << 0)
#define AMD_PERFMON_V2 (1u << 1)

extern const struct family amd_family;

/* Finds the PMU's bits cleared, and sets those that apply. */
void amd_fill_cpuid(const struct vpmu *pmu, uint32_t leaf, struct vpmu_cpuid *cpuid);

#endif
