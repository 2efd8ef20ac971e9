/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the patches to target/ppc call. */
#ifndef VPMU_PPC_HOOKS_H
#define VPMU_PPC_HOOKS_H

#include "tcg-hooks.h"

/* Sets cpu->vpmu if the CPU's properties ask for a PMU of ours, and takes over its SPRs. */
bool ppc_vpmu_realize(PowerPCCPU *cpu, Error **errp);
void ppc_vpmu_unrealize(PowerPCCPU *cpu);

/* These two need cpu->vpmu. */
void ppc_vpmu_msr_written(PowerPCCPU *cpu);
void ppc_vpmu_update_interrupts(PowerPCCPU *cpu);

void ppc_vpmu_note_insn(VPMUBlock *block, vaddr pc, uint32_t word, uint32_t suffix);

/* Whether to unwind for this exception, since its instruction does not retire. */
bool ppc_vpmu_is_fault(CPUPPCState *env, uint32_t exception);

/* Before the exception in exception_index is delivered. */
void ppc_vpmu_before_exception(PowerPCCPU *cpu);

#endif
