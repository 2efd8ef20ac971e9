/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What models.c needs of a kind of models: the plain ones, or that of a core. */
#ifndef VPMU_QEMU_TCG_MODEL_KIND_H
#define VPMU_QEMU_TCG_MODEL_KIND_H

#include "qemu/tcg/state.h"

/* What each mode may log at a time. Each batch costs an exit, and longer ones gain no more. */
#define BATCH 4096
/* Each takes several TCG operations, and a block ends once it has 4000 of those. */
#define MAX_BLOCK_ENTRIES 4096
/* Past a budget there can be a step that always runs, and the step that takes its place. */
#define LOG_ENTRIES (MODES * BATCH + 2 * MAX_BLOCK_ENTRIES)

/* The indices of neg.vpmu_log_ends. */
enum {
	LOG_REFERENCES,
	LOG_BRANCHES,
	LOG_FRAMES = 0,
};

/* Each works on cpu->vpmu->models. */
typedef struct VPMUModelKind {
	/* Makes the models that this instrumentation feeds cold, and the first time makes them. */
	void (*start)(CPUState *cpu, uint32_t instrumentation);
	void (*free)(void *models);
	void (*set_space)(CPUState *cpu, uint64_t space); /* for what is logged from now on */
	/* Optional. These of the first 64 events are wanted now. */
	void (*want)(void *models, uint64_t events);

	/*
	 * Reads the logs, and of a block that is running at least @insns instructions. That block
	 * may keep their ends in registers, so they are emptied only between blocks.
	 */
	void (*catch_up)(CPUState *cpu, unsigned int insns);
	void (*empty_logs)(CPUState *cpu);
	/* Optional, if steps are instructions. Makes room, and leaves catching up for later. */
	void (*set_logs_aside)(CPUState *cpu);
	/* It comes after all that has been logged. */
	void (*interrupt)(CPUState *cpu, struct vpmu_branch *branch);

	uint64_t (*total)(const void *models, unsigned int mode, enum vpmu_event event);
	/* What one step may add to an event. A step is an instruction, or else a log's entry. */
	uint64_t (*most)(const void *models, enum vpmu_event event);
	bool steps_are_insns;

	struct vpmu_accesses (*running_accesses)(const CPUState *cpu);
} VPMUModelKind;

#endif
