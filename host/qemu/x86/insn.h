/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What x86's translator calls, besides the functions for all targets. */
#ifndef VPMU_QEMU_X86_INSN_H
#define VPMU_QEMU_X86_INSN_H

#include "qemu/tcg/gen.h"

/* After the instruction is decoded, if the block is counting. Clears the bytes. */
void x86_vpmu_note_insn(VPMUBlock *block, uint8_t *bytes, size_t length);

#endif
