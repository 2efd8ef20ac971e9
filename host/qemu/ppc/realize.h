/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives a POWER CPU its PMU, in place of QEMU's own, which stays frozen. */
#ifndef VPMU_QEMU_PPC_REALIZE_H
#define VPMU_QEMU_PPC_REALIZE_H

/* Sets cpu->vpmu if the CPU's properties ask for a PMU of ours, and takes over its SPRs. */
bool ppc_vpmu_realize(PowerPCCPU *cpu, Error **errp);
void ppc_vpmu_unrealize(PowerPCCPU *cpu);

#endif
