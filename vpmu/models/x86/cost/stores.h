/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_COST_STORES_H
#define VPMU_MODELS_X86_COST_STORES_H

#include "models/x86/cost/decode.h"

/* Whether it writes an operand, the stack or a string in memory. */
bool x86_stores(const struct insn *insn);
/* Outside the one-byte map: whether its ModRM operand is a destination that it does not read. */
bool x86_only_stores(const struct insn *insn);

#endif
