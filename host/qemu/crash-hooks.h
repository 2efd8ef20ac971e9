/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the patches call where an x86 guest's crash would reset the machine. */
#ifndef VPMU_CRASH_HOOKS_H
#define VPMU_CRASH_HOOKS_H

/* In place of the request for a reset, on the vCPU's thread. */
void vpmu_triple_fault(CPUState *cpu);

/* The guest asks for a reset. Returns true if that has become a panic instead. */
bool vpmu_intercept_reset(void);

#endif
