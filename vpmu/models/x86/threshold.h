/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_THRESHOLD_H
#define VPMU_MODELS_X86_THRESHOLD_H

#include "models/x86/common.h"

/* What a sum becomes under the EVTSEL_THRESHOLD bits of @code. */
struct vpmu_sum x86_apply_threshold(const struct vpmu_sum *sum, uint64_t code);

/* Passes on the rows' codes, each under the thresholds with which it counts. */
void x86_list_patterns(const struct pattern_sink *sink);

#endif
