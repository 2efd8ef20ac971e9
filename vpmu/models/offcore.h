/* SPDX-License-Identifier: MIT */
/* Intel's off-core response events: two codes, each of which a register of its own qualifies. */
#ifndef VPMU_MODELS_OFFCORE_H
#define VPMU_MODELS_OFFCORE_H

#include "core/patterns.h"

#define OFFCORE_CODE_0 0x01b7
#define OFFCORE_CODE_1 0x01bb

extern const struct vpmu_field offcore_fields[];

uint64_t offcore_valid_bits(const struct vpmu_model *model);

/* What a value of the register selects; 0 if no sum of events is just that. */
uint64_t offcore_events(const struct vpmu_model *model, uint64_t response);

void offcore_list_patterns(const struct pattern_sink *sink);

#endif
