/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the cache and branch models over the logs that blocks write. */
#ifndef VPMU_QEMU_TCG_MODELS_H
#define VPMU_QEMU_TCG_MODELS_H

#include "qemu/tcg/state.h"

/* The indices of neg.vpmu_log_ends. */
enum {
	LOG_REFERENCES,
	LOG_BRANCHES
};

/* Shapes the models as those of the PMU's CPU, with any @changes. */
bool tcg_vpmu_shape_models(CPUState *cpu, const struct vpmu_model *model, const char *changes,
			   bool miss_penalties, Error **errp);

/* A branch that no block logs, such as an interrupt. Does nothing unless blocks log theirs. */
void tcg_vpmu_log_branch(CPUState *cpu, const struct vpmu_branch *branch);

/* Before user addresses come to mean those of another address space, which has this number. */
void tcg_vpmu_switch_space(CPUState *cpu, uint64_t next);

/* Makes the models that this instrumentation feeds cold, and ready. */
void models_start(CPUState *cpu, uint32_t instrumentation);
void models_free(VPMUCounting *c);

/* Also from within a block. */
void models_catch_up(CPUState *cpu);
/* Returns whether a budget was exceeded, which need not mean that a deadline has passed. */
bool models_report(VPMUCounting *c);

/*
 * With INSTRUMENT_PRECISE and INSTRUMENT_CACHES, in a deadline's callback: the last such reference
 * of the instruction that started last. All 0 if it logged none, as when a helper makes its
 * accesses.
 */
struct vpmu_outcome models_running_outcome(const CPUState *cpu, enum vpmu_use use);

/* Empties the logs and shares out the cycles with any penalties. Returns the instrumentation that
 * it needs. */
uint32_t models_plan(CPUState *cpu, struct vpmu_wide_budget budgets[MODES]);

/* These set how much the mode may log. The second first reads and empties the logs. */
void models_load_budget(CPUState *cpu, unsigned int mode, const struct vpmu_wide_budget *budget);
void models_make_room(CPUState *cpu, unsigned int mode);

/* Helpers, for INSTRUMENT_EACH_INSN. The second leaves its block if a budget is exceeded. */
void models_check(CPUArchState *env);
void models_check_before_insn(CPUArchState *env);

#endif
