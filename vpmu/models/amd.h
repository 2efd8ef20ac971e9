/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_AMD_H
#define VPMU_MODELS_AMD_H

#include "models/x86.h"

#define AMD_PERFCTR_CORE (1u << 0)
#define AMD_PERFMON_V2 (1u << 1)

extern const struct family amd_family;

#endif
