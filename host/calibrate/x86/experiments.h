/* SPDX-License-Identifier: MIT */
/* Each table is in the file of its name. */
#ifndef CALIBRATE_X86_EXPERIMENTS_H
#define CALIBRATE_X86_EXPERIMENTS_H

#include "calibrate/experiment.h"

extern const struct experiment operation_experiments[], mix_experiments[], cache_experiments[],
	set_experiments[], tlb_experiments[], window_experiments[], front_end_experiments[],
	predictor_experiments[];

/* Whether the CPU states its caches. If not, the trial gives up. */
bool knows_sizes(struct trial *trial);

#endif
