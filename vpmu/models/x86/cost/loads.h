/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_COST_LOADS_H
#define VPMU_MODELS_X86_COST_LOADS_H

#include "models/x86/cost/decode.h"

/* Whether it reads an operand, the stack or a string in memory. */
bool x86_loads(const struct insn *insn);

#endif
