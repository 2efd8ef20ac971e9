/* SPDX-License-Identifier: MIT */
/* Puts each tick by which retirement advances down to an instruction and a reason. */
#ifndef VPMU_TIMING_BLAME_H
#define VPMU_TIMING_BLAME_H

#include "timing/state.h"

/* As much of the pipeline as tells afterwards what a step waited for. */
struct before_step {
	ticks now, dispatched;
	uint64_t uops;
	ticks front_end, stores, loads[LEVELS];
	bool unit_is_busy;
};

void blame_begin_insn(struct vpmu_timing *t);
struct before_step blame_before(const struct vpmu_timing *t, const struct step *step);
void blame_step(struct vpmu_timing *t, const struct step *step, uint64_t pc,
		const struct before_step *before);

/* For an interrupt that has taken all the time @since. */
void blame_interrupt(struct vpmu_timing *t, ticks since);

#endif
