/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What POWER's translator calls, besides the functions for all targets. */
#ifndef VPMU_QEMU_PPC_INSN_H
#define VPMU_QEMU_PPC_INSN_H

#include "qemu/tcg/gen.h"

/* @suffix is the second word of a prefixed instruction. */
void ppc_vpmu_note_insn(VPMUBlock *block, vaddr pc, uint32_t word, uint32_t suffix);

/* Where bc or its like is taken. @target is NULL if the instruction has it. */
void ppc_vpmu_gen_bcond_taken(VPMUBlock *block, vaddr pc, uint32_t word, TCGv_i64 target);

#endif
