/* SPDX-License-Identifier: MIT */
/* Which instructions are branches, and of what kind. */
#ifndef VPMU_ARCH_X86_DECODE_BRANCH_H
#define VPMU_ARCH_X86_DECODE_BRANCH_H

#include <vpmu/cost.h>

#include "arch/x86/decode/instruction.h"

struct branch {
	enum vpmu_flow flow; /* VPMU_FLOW_NEXT if it is none */
	enum vpmu_event kind; /* for VPMU_FLOW_BRANCH */
};

struct branch x86_branch(const struct instruction *insn);

#endif
