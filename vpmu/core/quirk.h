/* SPDX-License-Identifier: MIT */
/* A quirk is a few hooks around the core's operations. The models know nothing of them. */
#ifndef VPMU_CORE_QUIRK_H
#define VPMU_CORE_QUIRK_H

#include <vpmu/quirk.h>

#include "core/pmu.h"

/* For quirks that only switch off or change something that the core does. */
#define QUIRK_SURVIVES_RESET (1u << 0)
#define QUIRK_LVTPC_NOT_MASKED (1u << 1)
#define QUIRK_INTERRUPT_EACH (1u << 2)
#define QUIRK_VMRUN_IN_GUEST (1u << 3)
#define QUIRK_OVERCOUNTS (1u << 4) /* its value is no skid */

/* All but @info are optional. */
struct quirk {
	struct vpmu_quirk_info info;
	bool (*fits)(const struct vpmu_model *model);
	uint32_t flags;
	uint32_t skid; /* unless a quirk's value sets it */

	void (*before_access)(struct vpmu *pmu);
	bool (*hides)(struct reg_ref reg);
	void (*before_read)(struct vpmu *pmu, struct reg_ref reg);
	/* Returns the value to write instead. */
	uint64_t (*before_write)(struct vpmu *pmu, struct reg_ref reg, uint64_t value);
	/* @old is what a counter's register held before. */
	void (*after_write)(struct vpmu *pmu, struct reg_ref reg, uint64_t value, uint64_t old);
	void (*on_interrupt)(struct vpmu *pmu, uint32_t counters);
	void (*after_load)(struct vpmu *pmu);
};

#endif
