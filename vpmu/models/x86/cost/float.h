/* SPDX-License-Identifier: MIT */
#ifndef VPMU_MODELS_X86_COST_FLOAT_H
#define VPMU_MODELS_X86_COST_FLOAT_H

#include "models/x86/cost/decode.h"

/* Fills in the floating-point members. */
void x86_add_float(const struct insn *insn, struct vpmu_cost *cost);

#endif
