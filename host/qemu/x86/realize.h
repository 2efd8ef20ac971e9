/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives an x86 CPU the PMU that its properties ask for. */
#ifndef VPMU_QEMU_X86_REALIZE_H
#define VPMU_QEMU_X86_REALIZE_H

/* Sets cpu->vpmu if the CPU's properties ask for a PMU of ours. */
bool x86_vpmu_realize(X86CPU *cpu, Error **errp);
void x86_vpmu_unrealize(X86CPU *cpu);
/* A CPU that fails to realize is never unrealized. */
void x86_vpmu_finalize(Object *cpu);

#endif
