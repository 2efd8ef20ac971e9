/* SPDX-License-Identifier: MIT */
/* The exact events of an instruction, and its flat cost. See Documentation/users/events.md. */
#ifndef VPMU_ARCH_X86_DECODE_COST_H
#define VPMU_ARCH_X86_DECODE_COST_H

#include <vpmu/cost.h>

#include "arch/x86/decode/instruction.h"

struct vpmu_cost x86_flat_cost(const struct instruction *insn);
unsigned int x86_extra_loads(const struct instruction *insn);

#endif
