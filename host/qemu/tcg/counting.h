/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A vCPU's counting under TCG: it reports the counts so far, and plans what may run next. */
#ifndef VPMU_QEMU_TCG_COUNTING_H
#define VPMU_QEMU_TCG_COUNTING_H

#include "qemu/tcg/state.h"

/* Sets up and releases cpu->vpmu. */
void tcg_vpmu_init(CPUState *cpu, const TCGTarget *target, bool can_nest);
void tcg_vpmu_destroy(CPUState *cpu);

/* With the BQL, for a CPU that can count its core's events. @sibling is NULL, or has joined. */
void tcg_vpmu_join_core(CPUState *cpu, CPUState *sibling);

/*
 * Brings the tally up to date and lets deadlines pass. A helper passes the cost of its own
 * instruction, which is the last in its block and has not retired; other callers pass NULL.
 */
void tcg_vpmu_sync(CPUState *cpu, const struct vpmu_cost *running);

/* Syncs, and sets the instrumentation and the budgets. Not within a block, which must keep both. */
void tcg_vpmu_plan(CPUState *cpu);

/* With empty logs, renews the budgets as a plan would. Returns false if it takes a plan. */
bool tcg_vpmu_top_up(CPUState *cpu);

/* Plans anew, after the machine and its clock were set to another time. */
void tcg_vpmu_restart(CPUState *cpu);

/* Counts an instruction that no block was charged for. */
void tcg_vpmu_retire(CPUState *cpu, unsigned int mode, const struct vpmu_cost *cost);

#endif
