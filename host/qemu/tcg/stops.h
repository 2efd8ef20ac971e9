/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The places in user code at which the monitor wants to be called: see struct vpmu_stop. */
#ifndef VPMU_QEMU_TCG_STOPS_H
#define VPMU_QEMU_TCG_STOPS_H

#include "qemu/tcg/block.h"

#include <vpmu/private/emulator.h>

/* While the VM is stopped, or else with none. */
void stops_set(const struct vpmu_stop *stops, unsigned int count);

/* For a block that counts. The second ends it if a stop comes next. */
void stops_begin_block(VPMUBlock *block, CPUState *cpu);
void stops_look_ahead(VPMUBlock *block, vaddr next_pc);
/* After all else that goes before the block's first instruction. */
void stops_gen(const VPMUBlock *block, TCGOp *first_insn);

/* After a block that has set stop_hit. */
void stops_report_hit(CPUState *cpu);

#endif
