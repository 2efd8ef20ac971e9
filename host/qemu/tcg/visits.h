/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The log of each block that runs, from which the monitor makes an exact profile. */
#ifndef VPMU_QEMU_TCG_VISITS_H
#define VPMU_QEMU_TCG_VISITS_H

#include "qemu/tcg/state.h"

/* Between blocks, with an empty log. NULL stops it. Replan afterwards. */
void visits_request(CPUState *cpu, const struct vpmu_visit_request *request);
void visits_free(VPMUCounting *c);

/* What blocks need for it, and the flat cycles that a mode may run before the next plan. */
uint32_t visits_instrumentation(const VPMUCounting *c);
uint64_t visits_flat_budget(const VPMUCounting *c);

/* Between blocks: gives the log to the monitor. */
void visits_hand_over(CPUState *cpu);

/* Of the @insns of the block that was running, only so many have @retired. */
void visits_cut(CPUState *cpu, unsigned int insns, unsigned int retired);

/* Before an interrupt or exception is delivered. */
void tcg_vpmu_visit_trap(CPUState *cpu, uint64_t pc, uint64_t sp, bool is_interrupt);
/* After that, if it was an instruction of this length, which has now been counted. */
void tcg_vpmu_visit_trap_insn(CPUState *cpu, unsigned int length);

/* Helpers. The first hands over, as a block ends. The second, for INSTRUMENT_AMOUNTS, comes before
 * a block is charged or logs anything. */
void visits_end_batch(CPUArchState *env);
void visits_measure(CPUArchState *env);

#endif
