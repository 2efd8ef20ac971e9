/* SPDX-License-Identifier: MIT */
/* Which SSE and AVX instructions are floating-point arithmetic, and how much of it. */
#ifndef VPMU_ARCH_X86_DECODE_FLOAT_H
#define VPMU_ARCH_X86_DECODE_FLOAT_H

#include <vpmu/cost.h>

#include "arch/x86/decode/instruction.h"

/* Fills in the floating-point members. */
void x86_add_float(const struct instruction *insn, struct vpmu_cost *cost);

#endif
