/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has the models read what blocks log, often enough that no deadline passes unseen. */
#ifndef VPMU_QEMU_TCG_MODELS_H
#define VPMU_QEMU_TCG_MODELS_H

#include "qemu/tcg/state.h"

/* After an interrupt or exception has been delivered. Does nothing unless blocks log branches. */
void tcg_vpmu_log_interrupt(CPUState *cpu, const struct vpmu_branch *branch);

/* Before user addresses come to mean those of another address space, which has this number. */
void tcg_vpmu_switch_space(CPUState *cpu, uint64_t next);

/* Makes the models that this instrumentation feeds cold, and ready. */
void models_start(CPUState *cpu, uint32_t instrumentation);
void models_free(VPMUCounting *c);

/* Also from within a block's last instruction, and when no models run. */
void models_catch_up(CPUState *cpu);
/* Of a modelled event, as far as the models have caught up. */
uint64_t models_total(const VPMUCounting *c, unsigned int mode, enum vpmu_event event);
/* Returns whether a budget was exceeded, which need not mean that a deadline has passed. */
bool models_report(VPMUCounting *c);

/*
 * With INSTRUMENT_PRECISE and INSTRUMENT_CACHES, in a deadline's callback: the last load and store
 * of the instruction that started last. All 0 if it logged none, as when a helper makes them.
 */
struct vpmu_accesses models_running_accesses(const CPUState *cpu);

/*
 * After the models have started and reported. Empties the logs, and takes over the budgets of the
 * modelled events. Returns INSTRUMENT_EACH_INSN if a deadline is too near for batches, or else 0.
 */
uint32_t models_plan(CPUState *cpu, const struct vpmu_wide_budget budgets[MODES]);

/* The flat cycles that a mode's blocks may be charged before the next plan. */
uint64_t models_flat_budget(const CPUState *cpu);

/* These set how much the mode may log. The second first reads and empties the logs. */
void models_set_room(CPUState *cpu, unsigned int mode);
void models_make_room(CPUState *cpu, unsigned int mode);

/*
 * Helpers, for INSTRUMENT_EACH_INSN. The first follows the instruction at @ip. The second leaves
 * its block if a budget is exceeded. Its @place has CHECK_INSN for each instruction that has run,
 * plus the length of the last.
 */
#define CHECK_INSN 16
void models_check(CPUArchState *env, uint64_t ip);
void models_check_before_insn(CPUArchState *env, uint32_t place);

#endif
