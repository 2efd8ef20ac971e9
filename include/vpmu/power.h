/* SPDX-License-Identifier: MIT */
/*
 * What a POWER embedder needs beside the PMU's own registers.
 *
 * Pass problem-state accesses under the numbers of the user aliases, and privileged ones under the
 * registers' own. Pass on writes to CTRL too, which holds the run latch, and each change of
 * MSR[PMM]. The interrupt callback marks an alert: set SIAR and SIER once the engine has returned.
 */
#ifndef VPMU_POWER_H
#define VPMU_POWER_H

#include <vpmu/pmu.h>

/* No mtspr can name this. It stands for the machine state register, and has its PMM bit alone. */
#define VPMU_POWER_SPR_MSR 1024

enum vpmu_power_verdict {
	VPMU_POWER_ALLOWED,
	VPMU_POWER_ILLEGAL, /* raise hypervisor emulation assistance */
	VPMU_POWER_UNAVAILABLE, /* raise facility unavailable */
};

/* What MMCR0[PMCC] makes of a problem-state access to a user alias. */
enum vpmu_power_verdict vpmu_power_judge_access(const struct vpmu *pmu, uint32_t spr, bool write);

enum vpmu_power_alert {
	VPMU_POWER_NO_ALERT,
	VPMU_POWER_INTERRUPT, /* 0xF00 */
	VPMU_POWER_EVENT_BASED_BRANCH, /* BESCR is the embedder's */
};

/* A level. Ask again after each callback, write, reset and load. */
enum vpmu_power_alert vpmu_power_pending_alert(const struct vpmu *pmu);

#endif
