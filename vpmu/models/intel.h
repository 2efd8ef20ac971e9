/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_INTEL_H
#define VPMU_MODELS_INTEL_H

#include "models/x86.h"

/* Every model has at least version 2 of the architecture, and each version has the earlier. */
#define INTEL_V3 (1u << 0)
#define INTEL_V4 (1u << 1 | INTEL_V3)
#define INTEL_V5 (1u << 2 | INTEL_V4)
#define INTEL_FULL_WIDTH (1u << 3)
#define INTEL_OFFCORE (1u << 4)

extern const struct family intel_family;

#endif
