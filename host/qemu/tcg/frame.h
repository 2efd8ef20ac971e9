/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Emits the code with which a block writes its frame for the model of a core. */
#ifndef VPMU_QEMU_TCG_FRAME_H
#define VPMU_QEMU_TCG_FRAME_H

#include "qemu/tcg/block.h"

#include <vpmu/cost.h>
#include <vpmu/private/timing.h>

void frame_begin_block(VPMUBlock *block, const struct vpmu_core *core);
void frame_begin_insn(VPMUBlock *block, size_t length, const struct vpmu_cost *cost);
void frame_describe_insn(VPMUBlock *block, const struct vpmu_insn *insn);
void frame_cancel_insn(VPMUBlock *block);

/* Keeps an instruction's first load and first store. */
void frame_gen_access(VPMUBlock *block, TCGv_i64 address, enum vpmu_use use);
/* Keeps the address if the instruction is a prefetch, for which TCG makes no access. */
void frame_gen_prefetch(VPMUBlock *block, TCGv_i64 address);

/* @kind is an enum vpmu_event. */
void frame_gen_branch(VPMUBlock *block, int kind, TCGv_i64 target);

/* After each iteration of a repeated instruction, and after the last. */
void frame_gen_iteration(VPMUBlock *block);
void frame_gen_repeat_end(VPMUBlock *block);

/* Emits what must come before the first instruction. */
void frame_enter_block(const VPMUBlock *block, TCGv_i64 pc);

/* Compiles the block that this thread has just translated. Returns its end, or NULL. */
uint8_t *frame_store_block(uint8_t *at, const uint8_t *limit);

/* Before the model first runs: it is to see all code and data so many bytes further on. */
void frame_set_skew(uint32_t bytes);

#endif
