/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_POWER_BOOK3S_H
#define VPMU_MODELS_POWER_BOOK3S_H

#include <vpmu/power.h>

#include "core/pmu.h"

/* Features */
#define POWER_ISA_300 (1u << 0)
#define POWER_ISA_310 (1u << 1)

enum power_control {
	POWER_MMCR0,
	POWER_MMCR1,
	POWER_MMCR2,
	POWER_MMCR3,
	POWER_MMCRA,
	POWER_SIAR,
	POWER_SDAR,
	POWER_SIER,
	POWER_SIER2,
	POWER_SIER3,
	POWER_CTRL,
	POWER_MSR,
};

#define MMCR0_FCECE BIT(25)
#define MMCR0_PMAO BIT(7)

/* An event's code names the PMC that it is for, from 1, or 0 for any of the first four. */
#define POWER_PMC_SHIFT 16

extern const struct family power_family;

#endif
