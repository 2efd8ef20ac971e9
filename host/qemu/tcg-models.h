/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs the cache and branch models over the logs that blocks write. */
#ifndef VPMU_TCG_MODELS_H
#define VPMU_TCG_MODELS_H

#include "tcg-count.h"

/* The indices of neg.vpmu_log_ends. */
enum {
	LOG_REFERENCES,
	LOG_BRANCHES
};

/* Makes the models of this level cold, and ready. */
void models_start(CPUState *cpu, uint32_t level);
void models_free(VPMUCounting *c);

/* Also from within a block. */
void models_catch_up(CPUState *cpu);
/* Returns whether a budget was exceeded, which need not mean that a deadline has passed. */
bool models_tell(VPMUCounting *c);

/*
 * With LEVEL_PRECISE and LEVEL_CACHES, in a deadline's callback: the last such reference of the
 * instruction that started last. All 0 if it logged none, as when a helper makes its accesses.
 */
struct vpmu_outcome models_running_outcome(const CPUState *cpu, enum vpmu_use use);

/* Empties the logs and shares out the cycles with any penalties. Returns a level that it needs. */
uint32_t models_plan(CPUState *cpu, struct vpmu_budget budgets[PLACES]);

/* These set how much the place may log. The second first reads and empties the logs. */
void models_load_budget(CPUState *cpu, unsigned int place, const struct vpmu_budget *budget);
void models_make_room(CPUState *cpu, unsigned int place);

/* Helpers, for LEVEL_WATCH. The second leaves its block if a budget is exceeded. */
void models_watch(CPUArchState *env);
void models_watch_before_insn(CPUArchState *env);

#endif
