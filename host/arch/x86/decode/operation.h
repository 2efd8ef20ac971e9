/* SPDX-License-Identifier: MIT */
/* What an instruction does between its load and its store. */
#ifndef VPMU_ARCH_X86_DECODE_OPERATION_H
#define VPMU_ARCH_X86_DECODE_OPERATION_H

#include <vpmu/private/insn.h>

#include "arch/x86/decode/instruction.h"

enum vpmu_op x86_operation(const struct instruction *insn);

#endif
