/* SPDX-License-Identifier: MIT */
#ifndef VPMU_CORE_LIFECYCLE_H
#define VPMU_CORE_LIFECYCLE_H

#include "core/pmu.h"

void pmu_enter_reset_state(struct vpmu *pmu);

#endif
