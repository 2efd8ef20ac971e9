/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The SPRs that reach the PMU. QEMU's helper.h declares the two helpers that access them. */
#ifndef VPMU_QEMU_PPC_SPR_H
#define VPMU_QEMU_PPC_SPR_H

struct vpmu_model;

void ppc_take_over_sprs(CPUPPCState *env, const struct vpmu_model *model);

/* Before PIDR changes. */
void ppc_vpmu_switch_space(CPUPPCState *env, uint32_t next_pid);

#endif
