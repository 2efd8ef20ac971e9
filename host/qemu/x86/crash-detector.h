/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef VPMU_QEMU_X86_CRASH_DETECTOR_H
#define VPMU_QEMU_X86_CRASH_DETECTOR_H

/* For the target's descriptor. Each returns true if the reset has become a panic. */
bool x86_intercept_reset(void);
bool x86_intercept_triple_fault(CPUState *cpu);

#endif
