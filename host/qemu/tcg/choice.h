/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The core, the geometry and the clock that a CPU's properties choose. */
#ifndef VPMU_QEMU_TCG_CHOICE_H
#define VPMU_QEMU_TCG_CHOICE_H

#include "qemu/properties.h"

#include <vpmu/model.h>

static inline bool chooses_models(const VPMUProperties *properties)
{
	return properties->core || properties->geometry || properties->clock;
}

/* After tcg_vpmu_init(). @model is NULL for a CPU that has no PMU. */
bool tcg_vpmu_choose_models(CPUState *cpu, const struct vpmu_model *model,
			    const VPMUProperties *properties, Error **errp);

#endif
