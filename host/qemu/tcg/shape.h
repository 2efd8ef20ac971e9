/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Emits the code with which a block logs its visit, or several if it is long. These need
 * INSTRUMENT_VISITS. */
#ifndef VPMU_QEMU_TCG_SHAPE_H
#define VPMU_QEMU_TCG_SHAPE_H

#include "qemu/tcg/block.h"

struct TCGTarget;
struct vpmu_cost;

void shape_begin_block(VPMUBlock *block, const struct TCGTarget *target);
void shape_note_insn(VPMUBlock *block, size_t length, const struct vpmu_cost *cost);

/* Emits what must come before the block is charged. */
void shape_enter_block(const VPMUBlock *block);

/* A repeated instruction joins the shape when it completes. */
void shape_gen_repeat_end(const VPMUBlock *block);

/* Once nothing of the block can fault, and all else has been counted. */
void shape_gen_branch(const VPMUBlock *block);

#endif
