/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_X86_RECORDING_H
#define VPMU_X86_RECORDING_H

#include "guest-pmu.h"

/* Its first argument is a GuestPMU under TCG. */
extern const struct vpmu_recorder x86_recorder;

/* After the PMU's registers may have changed: has translated code supply what they ask for. */
void x86_recording_follow(GuestPMU *guest);

/* VPMUTarget's. */
void x86_recording_after_sync(CPUState *cpu);

#endif
