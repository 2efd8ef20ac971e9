/* SPDX-License-Identifier: MIT */
#ifndef VPMU_TIMING_REPEAT_H
#define VPMU_TIMING_REPEAT_H

#include "timing/state.h"

/* Times some iterations of a string instruction, on the pipeline's own flow. */
void repeat_step(struct vpmu_timing *t, const struct step *step, const uint64_t *frame);

#endif
