/* SPDX-License-Identifier: MIT */
/* Intel's off-core response events: two codes, each of which a register of its own qualifies. */
#ifndef VPMU_MODELS_X86_OFFCORE_H
#define VPMU_MODELS_X86_OFFCORE_H

#include "core/patterns.h"

#define OFFCORE_REGISTERS 2

#define OFFCORE_BITS UINT64_C(0x3fffff8fff)

#define SNOOP_UNKNOWN BIT(31)
#define SNOOP_NOT_NEEDED BIT(32)
#define SNOOP_MISSED BIT(33)
#define SNOOP_HIT_CLEAN BIT(34)
#define SNOOP_FORWARDED BIT(35)
#define SNOOP_HIT_MODIFIED BIT(36)
#define SNOOP_ANY_CLEAN (SNOOP_UNKNOWN | SNOOP_NOT_NEEDED | SNOOP_MISSED | SNOOP_HIT_CLEAN)

/* The bits that silicon may report for a line from one level. The models cannot say which. */
struct origin {
	uint64_t suppliers;
	uint64_t snoops;
};

/* What differs between models. */
struct offcore_layout {
	uint16_t codes[OFFCORE_REGISTERS];
	uint64_t valid_bits;
	struct origin memory; /* all of which is local */
};

extern const struct vpmu_field offcore_fields[];

/* Which of the registers qualifies a code, or -1. The model need not have any. */
int offcore_register_of(const struct vpmu_model *model, uint64_t code);

uint64_t offcore_valid_bits(const struct vpmu_model *model);

/* What a value of the register selects; 0 if no sum of events is just that. */
uint64_t offcore_events(const struct vpmu_model *model, uint64_t response);

void offcore_list_patterns(const struct pattern_sink *sink);

#endif
