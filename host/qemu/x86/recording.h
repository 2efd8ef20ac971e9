/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What PEBS, BTS and the LBR stack need from TCG: instructions, branches and memory. */
#ifndef VPMU_QEMU_X86_RECORDING_H
#define VPMU_QEMU_X86_RECORDING_H

#include "qemu/guest-pmu.h"

#include <vpmu/recording.h>

/* Its first argument is a GuestPMU under TCG. */
extern const struct vpmu_recorder x86_recorder;

/* After the PMU's registers may have changed: has translated code supply what they ask for. */
void x86_recording_follow(GuestPMU *guest);

/* For the target's descriptor. */
void x86_recording_after_sync(CPUState *cpu);

#endif
